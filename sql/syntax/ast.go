package syntax

import "time"

// Node is any part of a statement. String gives text that parses to an equal node.
type Node interface {
	Position() Pos
	String() string
}

// Statement is a whole Sequent statement. A bare query parses to a [Backtest].
type Statement interface {
	Node
	statement()
}

// Ident is a name, without its quotes. The zero value is an absent name.
type Ident struct {
	Pos
	Name string
}

// Name names a stream, pattern, source or sink. Database is empty unless written.
type Name struct {
	Pos
	Database string
	Name     string
}

// Duration is a positive, whole number of microseconds, or 0 for the NONE of an ALTER.
type Duration struct {
	Pos
	Value time.Duration
}

// Literal is a string without its quotes and escapes, or a number or word as written.
type Literal struct {
	Pos
	Value string
}

// ObjectKind is a kind of thing that statements create.
type ObjectKind string

// The kinds of object.
const (
	Stream  ObjectKind = "STREAM"
	Pattern ObjectKind = "PATTERN"
	Source  ObjectKind = "SOURCE"
	Sink    ObjectKind = "SINK"
)

// Declare is one or more TYPE lines, and the statement they stand in front of, if any.
type Declare struct {
	Pos
	Types []*CreateStream
	Then  Statement // nil, or any statement but a Declare
}

// CreateStream is CREATE STREAM, or one TYPE line of a [Declare].
type CreateStream struct {
	Pos
	Name        Name
	IfNotExists bool
	IsType      bool
	Columns     []ColumnDef
	Constraints []*Fragment // PRIMARY KEY (...), UNIQUE (...) and the like
	Options     StreamOptions
}

// ColumnDef declares a column. Definition is MySQL's text after the name, or nil for BIGINT.
type ColumnDef struct {
	Name       Ident
	Definition *Fragment
	// Computed is the expression after AS, which Definition lacks.
	Computed Expr
	// IfNotExists is for ADD COLUMN.
	IfNotExists bool
}

// Says reports whether the definition has a keyword outside parentheses.
func (c ColumnDef) Says(keyword string) bool {
	if c.Definition == nil {
		return false
	}
	depth := 0
	for _, part := range c.Definition.Parts {
		switch t := part.(Token); {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case depth == 0 && t.Is(keyword):
			return true
		}
	}
	return false
}

// StreamOptions are a stream's options; those not written are zero.
type StreamOptions struct {
	Time      Ident
	TimeUnit  time.Duration
	Key       []Ident
	Lateness  *Duration
	MaxDelay  *Duration
	MaxAhead  *Duration
	Retention *Duration
}

// AlterStream is ALTER STREAM. Its options never hold TIME or KEY.
type AlterStream struct {
	Pos
	Name    Name
	Add     []ColumnDef
	Modify  []ColumnDef
	Drop    []Ident
	Options StreamOptions
}

// Advance is ADVANCE STREAM name TO 'time'.
type Advance struct {
	Pos
	Name Name
	To   Literal
}

// Backup is BACKUP.
type Backup struct{ Pos }

// CreatePattern is CREATE [OR REPLACE] PATTERN.
type CreatePattern struct {
	Pos
	Name        Name
	OrReplace   bool
	IfNotExists bool
	FromNow     bool
	// Force lets a replacement go on though events that it looks back on have been dropped.
	Force     bool
	Retention *Duration
	Comment   string
	Query     *Query
}

// AlterPattern is ALTER PATTERN with RETENTION, COMMENT or both.
type AlterPattern struct {
	Pos
	Name      Name
	Retention *Duration
	Comment   *Literal
}

// Action is what an [Alter] does.
type Action string

// The actions. Only patterns are rebuilt.
const (
	Pause   Action = "PAUSE"
	Resume  Action = "RESUME"
	Rebuild Action = "REBUILD"
)

// Alter is ALTER {PATTERN | SOURCE | SINK} name action.
type Alter struct {
	Pos
	Kind   ObjectKind
	Name   Name
	Action Action
}

// Drop is DROP kind [IF EXISTS] name.
type Drop struct {
	Pos
	Kind     ObjectKind
	IfExists bool
	Name     Name
}

// Show is SHOW {STREAMS | PATTERNS | SOURCES | SINKS} [FROM database] [LIKE 'pattern'].
type Show struct {
	Pos
	Kind     ObjectKind
	Database Ident
	Like     *Literal
}

// ShowCreate is SHOW CREATE kind name.
type ShowCreate struct {
	Pos
	Kind ObjectKind
	Name Name
}

// ShowLateEvents is SHOW LATE EVENTS FOR pattern [LIMIT n].
type ShowLateEvents struct {
	Pos
	Pattern Name
	Limit   *int64
}

// ShowReplication is SHOW REPLICATION.
type ShowReplication struct{ Pos }

// ShowWrites is SHOW WRITES.
type ShowWrites struct{ Pos }

// ShowRejectedRecords is SHOW REJECTED RECORDS FOR name [LIMIT n]. Source may also name a sink.
type ShowRejectedRecords struct {
	Pos
	Source Name
	Limit  *int64
}

// Target is a query, or if Query is nil, the name of a pattern.
type Target struct {
	Name  Name
	Query *Query
	// Backtest tells that BACKTEST stands before the name, to ask about its query over all history and not about its table.
	Backtest bool
}

// Backtest is BACKTEST, or a bare query.
type Backtest struct {
	Pos
	Target   Target
	From, To *Literal
}

// Evaluate is EVALUATE.
type Evaluate struct {
	Pos
	Target Target
	At     *Literal
}

// Subscribe is SUBSCRIBE. Filter is plain MySQL, and stands only after a name.
type Subscribe struct {
	Pos
	Target  Target
	Filter  *Fragment
	After   *int64
	Limit   *int64
	Timeout *Duration
}

// ExplainMode tells the forms of [Explain] apart.
type ExplainMode uint8

// The forms of EXPLAIN. ExplainColumns is DESCRIBE in front of a query.
const (
	ExplainPlan ExplainMode = iota
	ExplainAnalyze
	ExplainMiss
	ExplainColumns
)

// Explain is EXPLAIN. With ExplainPlan and a name that is no pattern's, it is MySQL's statement.
type Explain struct {
	Pos
	Mode   ExplainMode
	Target Target
	Seq    int64 // the event of EXPLAIN MISS
}

// Option is one name = value of a source or sink. Name is in lower case.
type Option struct {
	Name  Ident
	Value Literal
}

// CreateSource is CREATE SOURCE. By is absent unless written.
type CreateSource struct {
	Pos
	Name        Name
	OrReplace   bool
	IfNotExists bool
	Into        []Name
	By          Ident
	Options     []Option
}

// CreateSink is CREATE SINK.
type CreateSink struct {
	Pos
	Name        Name
	OrReplace   bool
	IfNotExists bool
	// From is the first pattern and More are the others, unless Like is set.
	From Name
	More []Name
	Like *Literal
	// Filter and Return are plain MySQL.
	Filter, Return *Fragment
	Webhook        bool
	Options        []Option
}

// Patterns returns those that are named.
func (s *CreateSink) Patterns() []Name {
	if s.Like != nil {
		return nil
	}
	return append([]Name{s.From}, s.More...)
}

// ExplainCreate is EXPLAIN in front of a *CreateSource or a *CreateSink.
type ExplainCreate struct {
	Pos
	Create Statement
}

func (*ExplainCreate) statement()       {}
func (*Declare) statement()             {}
func (*CreateStream) statement()        {}
func (*AlterStream) statement()         {}
func (*Advance) statement()             {}
func (*Backup) statement()              {}
func (*CreatePattern) statement()       {}
func (*AlterPattern) statement()        {}
func (*Alter) statement()               {}
func (*Drop) statement()                {}
func (*Show) statement()                {}
func (*ShowCreate) statement()          {}
func (*ShowLateEvents) statement()      {}
func (*ShowRejectedRecords) statement() {}
func (*ShowWrites) statement()          {}
func (*ShowReplication) statement()     {}
func (*Backtest) statement()            {}
func (*Evaluate) statement()            {}
func (*Subscribe) statement()           {}
func (*Explain) statement()             {}
func (*CreateSource) statement()        {}
func (*CreateSink) statement()          {}

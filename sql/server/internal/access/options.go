package access

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/lex"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
)

// Options are the clauses at the end of CREATE USER and ALTER USER, which the library ignores or cannot read.
type Options struct {
	locked         *bool
	maxConnections *uint32
	// ignored names the clauses that have no effect.
	ignored []string
}

// clauses are MySQL's account options. A # stands for a number, and a ' for a string. Longer ones come first.
var clauses = []string{
	"ACCOUNT LOCK", "ACCOUNT UNLOCK", "MAX_USER_CONNECTIONS #", "MAX_QUERIES_PER_HOUR #", "MAX_UPDATES_PER_HOUR #", "MAX_CONNECTIONS_PER_HOUR #",
	"PASSWORD EXPIRE INTERVAL # DAY", "PASSWORD EXPIRE DEFAULT", "PASSWORD EXPIRE NEVER", "PASSWORD EXPIRE",
	"PASSWORD HISTORY DEFAULT", "PASSWORD HISTORY #", "PASSWORD REUSE INTERVAL DEFAULT", "PASSWORD REUSE INTERVAL # DAY",
	"PASSWORD REQUIRE CURRENT DEFAULT", "PASSWORD REQUIRE CURRENT OPTIONAL", "PASSWORD REQUIRE CURRENT",
	"FAILED_LOGIN_ATTEMPTS #", "PASSWORD_LOCK_TIME #", "PASSWORD_LOCK_TIME UNBOUNDED", "COMMENT '", "ATTRIBUTE '",
}

// harmless are the forms of ignored clauses that ask for nothing.
var harmless = []string{"PASSWORD EXPIRE DEFAULT", "PASSWORD EXPIRE NEVER", "PASSWORD HISTORY DEFAULT", "PASSWORD REUSE INTERVAL DEFAULT",
	"PASSWORD REQUIRE CURRENT DEFAULT", "PASSWORD REQUIRE CURRENT OPTIONAL"}

// accept moves past some words if they come next, and returns the number among them.
func accept(scanner *lex.Scanner, words string) (number uint32, found bool) {
	ahead := *scanner
	for word := range strings.FieldsSeq(words) {
		kind, start := ahead.Next()
		token := ahead.Text[start:ahead.Offset]
		if word == "#" {
			parsed, err := strconv.ParseUint(token, 10, 32)
			if err != nil {
				return 0, false
			}
			number = uint32(parsed)
		} else if word == "'" && kind != lex.String || word != "'" && !strings.EqualFold(token, word) {
			return 0, false
		}
	}
	*scanner = ahead
	return number, true
}

func comes(scanner *lex.Scanner, words string) bool {
	_, found := accept(scanner, words)
	return found
}

var accountStatements = []string{"GRANT", "REVOKE", "CREATE USER", "ALTER USER", "DROP USER", "RENAME USER", "CREATE ROLE", "DROP ROLE"}

// ChangesAccounts reports whether a statement is about users, roles or grants.
func ChangesAccounts(text string) bool {
	scanner := lex.Scanner{Text: text, RunComments: true}
	return slices.ContainsFunc(accountStatements, func(phrase string) bool { return comes(&scanner, phrase) })
}

// CutOptions returns a CREATE USER or ALTER USER without its options, and those. For any other statement they are nil.
func CutOptions(text string) (string, *Options) {
	scanner := lex.Scanner{Text: text, RunComments: true}
	if !comes(&scanner, "CREATE USER") && !comes(&scanner, "ALTER USER") {
		return text, nil
	}
	for {
		kind, _ := scanner.Next()
		if options, rest := (&Options{}), scanner; options.read(&rest) || kind == lex.End {
			return text[:scanner.Offset], options
		}
	}
}

// read reports whether options are all that is left of the statement.
func (o *Options) read(scanner *lex.Scanner) bool {
	comes(scanner, "WITH")
	for range 2 * len(clauses) {
		var number uint32
		at := slices.IndexFunc(clauses, func(clause string) (found bool) {
			number, found = accept(scanner, clause)
			return found
		})
		if at < 0 {
			break
		}
		o.take(clauses[at], number)
	}
	comes(scanner, ";")
	kind, _ := scanner.Next()
	return kind == lex.End
}

func (o *Options) take(clause string, number uint32) {
	switch {
	case strings.HasPrefix(clause, "ACCOUNT"):
		o.locked = new(clause == "ACCOUNT LOCK")
	case clause == "MAX_USER_CONNECTIONS #":
		o.maxConnections = &number
	case slices.Contains(harmless, clause), strings.Contains(clause, "#") && number == 0:
	default:
		name, _, _ := strings.Cut(strings.TrimSuffix(clause, " '"), " #")
		o.ignored = append(o.ignored, name)
	}
}

// attributes are what an account has beyond the library's fields. They are stored as its JSON of that name.
type attributes struct {
	MaxConnections uint32 `json:"max_user_connections"`
}

func attributesOf(account *mysql_db.User) (a attributes) {
	if account.Attributes != nil {
		_ = json.Unmarshal([]byte(*account.Attributes), &a) // only apply writes them
	}
	return a
}

func (o *Options) apply(account *mysql_db.User) {
	if o.locked != nil {
		account.Locked = *o.locked
	}
	if o.maxConnections != nil {
		encoded, _ := json.Marshal(attributes{MaxConnections: *o.maxConnections}) // a number always marshals
		account.Attributes = new(string(encoded))
	}
}

func (o *Options) restrict() bool {
	return o.locked != nil && *o.locked || o.maxConnections != nil && *o.maxConnections > 0
}

// change is a CREATE USER or an ALTER USER.
type change struct {
	*Options
	accounts []mysql_db.UserPrimaryKey
	creates  bool
	// onlyOptions tells that the library has nothing to do, and mayLack that the account need not exist.
	onlyOptions, mayLack bool
}

func keyOf(name sqlparser.AccountName) mysql_db.UserPrimaryKey {
	if name.Host == "" {
		name.Host = "%"
	}
	return mysql_db.UserPrimaryKey{User: name.Name, Host: name.Host}
}

func (o *Options) changeOf(parsed sqlparser.Statement) change {
	c := change{Options: o}
	switch st := parsed.(type) {
	case *sqlparser.CreateUser:
		c.creates = true
		for _, user := range st.Users {
			c.accounts = append(c.accounts, keyOf(user.AccountName))
			if user.Auth2 != nil || user.AuthInitial != nil {
				o.ignored = append(o.ignored, "a further way to authenticate")
			}
		}
		if len(st.DefaultRoles) > 0 {
			o.ignored = append(o.ignored, "DEFAULT ROLE")
		}
	case *sqlparser.DDL:
		c.accounts = []mysql_db.UserPrimaryKey{keyOf(st.User)}
		c.onlyOptions, c.mayLack = st.Authentication == nil || *st.Authentication == sqlparser.Authentication{}, st.IfExists
	}
	return c
}

// PlanAccounts plans CREATE USER or ALTER USER. The library's part is planned by plan.
func (g *Guard) PlanAccounts(ctx *sql.Context, parsed sqlparser.Statement, options *Options, plan func() (action.Action, error)) (action.Action, error) {
	c := options.changeOf(parsed)
	if c.onlyOptions || c.locked != nil || c.maxConnections != nil { // One's own password needs no privilege, but these do.
		if err := g.Require(ctx, sql.PrivilegeType_CreateUser, "", ""); err != nil {
			return action.Action{}, err
		}
	}
	if c.restrict() && slices.ContainsFunc(c.accounts, func(key mysql_db.UserPrimaryKey) bool { return key.User == "root" }) {
		return action.Action{}, failure.New(failure.CannotChangeUser, "root cannot be locked or limited, so that someone can always get in")
	}
	planned := action.Effect(func(*sql.Context) error { return nil })
	if !c.onlyOptions {
		var err error
		if planned, err = plan(); err != nil {
			return action.Action{}, err
		}
	}
	return action.Action{Run: func(ctx *sql.Context, out *action.Output) error {
		for _, clause := range c.ignored {
			failure.Advise(ctx, "%s has no effect in Sequent; of an account's options it honours REQUIRE, ACCOUNT LOCK and MAX_USER_CONNECTIONS", clause)
		}
		return g.changeAccounts(ctx, c, func(ctx *sql.Context) error { return planned.Perform(ctx, out) })
	}}, nil
}

// changeAccounts stores the library's part of a change and the options in one write.
func (g *Guard) changeAccounts(ctx *sql.Context, c change, byLibrary func(*sql.Context) error) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	reader := g.accounts.Reader()
	affected := slices.DeleteFunc(slices.Clone(c.accounts), func(key mysql_db.UserPrimaryKey) bool {
		_, exists := reader.GetUser(key)
		return exists == c.creates
	})
	reader.Close()
	if len(affected) == 0 && c.onlyOptions && !c.mayLack {
		return failure.New(failure.CannotChangeUser, "Operation ALTER USER failed for '%s'@'%s'", c.accounts[0].User, c.accounts[0].Host)
	}
	failed := byLibrary(ctx.WithContext(context.WithValue(ctx.Context, unfinishedKey{}, true)))
	editor := g.accounts.Editor()
	defer editor.Close()
	for _, key := range affected {
		account, exists := editor.GetUser(key)
		switch {
		case exists && failed == nil:
			c.apply(account)
			editor.PutUser(account)
		case exists && c.creates:
			editor.RemoveUser(key)
		}
	}
	if failed != nil {
		return failed
	}
	return g.accounts.Persist(ctx, editor)
}

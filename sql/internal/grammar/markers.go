package grammar

import "github.com/sequentdb/sequent/sql/syntax"

// The functions whose calls stand for syntax, as the package's documentation shows.
const (
	DateMarker      = "sequent_date_literal"
	TimeMarker      = "sequent_time_literal"
	TimestampMarker = "sequent_timestamp_literal"
	MemberMarker    = "sequent_member_of"
	AllMarker       = "sequent_all"
	AnyMarker       = "sequent_any"
	overMarker      = "sequent_over"
	RollupMarker    = "sequent_rollup"
	AssignMarker    = syntax.AssignFunction
	ZoneMarker      = "sequent_at_time_zone"
	JSONValueMarker = "sequent_json_value"
	RecognizeMarker = "sequent_match_recognize"
)

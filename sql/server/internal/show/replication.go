package show

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/sql/server/internal/action"
)

// Replication plans SHOW REPLICATION, which has no rows on a single server.
func (p *Planner) Replication(ctx *sql.Context) (action.Action, error) {
	if err := p.scope.Guard.Require(ctx, sql.PrivilegeType_ReplicationClient, "", ""); err != nil {
		return action.Action{}, err
	}
	columns := sql.Schema{
		action.TextColumn("member"), action.TextColumn("role"), action.NumberColumn("term"), action.NumberColumn("lag"),
		action.TimeColumn("last_heard"), action.TimeColumn("last_snapshot"), action.TextColumn("error"),
	}
	return action.Listing(columns, func(_ *sql.Context, add func(cells ...any) error) error {
		if p.scope.Replication == nil {
			return nil
		}
		group := p.scope.Replication.Group()
		for _, member := range group.Members {
			role, trouble := "standby", ""
			if member.IsPrimary {
				role, trouble = "primary", group.Trouble
			}
			err := add(member.Address, role, group.Term, member.Lag, timeCell(member.LastHeard), timeCell(group.LastSnapshot), action.TextCell(trouble))
			if err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func timeCell(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return action.TimeCell(t.UnixMicro())
}

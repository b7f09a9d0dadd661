package access

import (
	"regexp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// secretStart finds where a statement may go on to a password or key.
var secretStart = regexp.MustCompile(`(?is)\b(IDENTIFIED|PASSWORD|KAFKA|WEBHOOK)\b`)

// Processes returns the process list as the user of ctx may see it: without other
// users' connections unless they have PROCESS, and without secrets.
func (g *Guard) Processes(ctx *sql.Context, all sql.ProcessList) sql.ProcessList {
	return visibleProcesses{all, g, ctx}
}

type visibleProcesses struct {
	sql.ProcessList
	guard *Guard
	ctx   *sql.Context
}

func (v visibleProcesses) Processes() []sql.Process {
	processes := v.ProcessList.Processes()
	if !v.guard.Has(v.ctx, sql.PrivilegeType_Process, "", "") {
		processes = slices.DeleteFunc(processes, func(p sql.Process) bool { return p.User != v.ctx.Client().User })
	}
	for i := range processes {
		if at := secretStart.FindStringIndex(processes[i].Query); at != nil {
			processes[i].Query = processes[i].Query[:at[1]] + " ..."
		}
	}
	return processes
}

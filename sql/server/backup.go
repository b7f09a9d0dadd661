package server

import (
	"bufio"
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// backupPiece is the size of BACKUP's rows, well below any client's packet limit.
const backupPiece = 256 << 10

// planBackup plans BACKUP, whose rows joined together are a backup file. It takes
// SUPER, since the file holds all data, password hashes and Kafka secrets.
func (s *session) planBackup(ctx *sql.Context) (action, error) {
	if err := s.server.guard.Require(ctx, sql.PrivilegeType_Super, "", ""); err != nil {
		return action{}, err
	}
	columns := sql.Schema{{Name: "piece", Type: types.LongBlob}}
	return action{columns: columns, run: func(ctx *sql.Context, out *output) error {
		pieces := bufio.NewWriterSize(pieceWriter{out}, backupPiece)
		if err := s.server.engine.Store.Backup(pieces); err != nil {
			return err
		}
		return pieces.Flush()
	}}, nil
}

// pieceWriter sends each write as a row.
type pieceWriter struct{ out *output }

func (w pieceWriter) Write(piece []byte) (int, error) {
	if err := context.Cause(w.out.ctx); err != nil {
		return 0, err
	}
	w.out.Cell(append(w.out.Buffer(), piece...))
	return len(piece), w.out.EndRow()
}

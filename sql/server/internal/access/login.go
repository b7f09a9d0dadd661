package access

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
)

// sha256Password is caching_sha2_password's forerunner.
const sha256Password mysql.AuthMethodDescription = "sha256_password"

// LogIn has a client prove that it is a user, and gives it one of so many seats, or a reserved one. It may use any method that it knows, whatever
// hash the account stores: all but mysql_native_password send the password itself, under TLS or RSA.
func (g *Guard) LogIn(l *wire.Login, user string, seats int) (Seat, error) {
	account, exists := g.account(user, l.Remote)
	proved, err := g.prove(l, &account)
	if err == nil {
		err = admit(user, &account, proved && exists, l.TLS)
	}
	if err != nil {
		return Seat{}, err
	}
	return g.seats.take(&account, l.InProcess, seats)
}

func admit(user string, account *mysql_db.User, proved bool, secured *tls.ConnectionState) error {
	switch {
	case !proved || !meetsRequire(account, secured):
		return mysql.NewSQLError(mysql.ERAccessDeniedError, mysql.SSAccessDeniedError, "Access denied for user '%s'", user)
	case account.Locked:
		return failure.New(failure.AccountLocked, "Access denied for user '%s'. Account is locked.", user)
	}
	return nil
}

// CheckPassword is LogIn for a client that has sent the password itself, and keeps no connection.
func (g *Guard) CheckPassword(user, password string, remote net.Addr, secured *tls.ConnectionState) (sql.Client, error) {
	account, exists := g.account(user, remote)
	proved := account.AuthString == "" && password == ""
	if password != "" {
		key, given := mysql_db.UserPrimaryKey{User: account.User, Host: account.Host}, cacheOf(&account, []byte(password))
		entry, _ := g.passwords.Load(key)
		known, _ := entry.(cached)
		proved = known.stored == given.stored && subtle.ConstantTimeCompare(known.digest[:], given.digest[:]) == 1
		if !proved && isPassword(&account, make([]byte, sha1.Size), []byte(password)) {
			proved = true
			g.passwords.Store(key, given)
		}
	}
	return sql.Client{User: account.User, Address: account.Host}, admit(user, &account, proved && exists, secured)
}

// account makes one up for an unknown user, who is then asked what any other would be.
func (g *Guard) account(user string, remote net.Addr) (_ mysql_db.User, exists bool) {
	host := remote.String()
	if remote.Network() == "unix" {
		host = "localhost"
	} else if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	g.changing.RLock()
	defer g.changing.RUnlock()
	reader := g.accounts.Reader()
	defer reader.Close()
	if found := g.accounts.GetUser(reader, user, host, false); found != nil {
		return *found, true
	}
	return mysql_db.User{Plugin: string(mysql.MysqlNativePassword), AuthString: "*" + strings.Repeat("0", 2*sha1.Size)}, false
}

// methodFor keeps to the client's choice where it can.
func methodFor(l *wire.Login, account *mysql_db.User) mysql.AuthMethodDescription {
	proposesSHA2 := l.Method == mysql.CachingSha2Password || l.Method == sha256Password
	switch {
	case !proposesSHA2 && account.Plugin == string(mysql.MysqlNativePassword):
		return mysql.MysqlNativePassword
	case l.Library == wire.MySQLLibrary && l.TLS == nil:
		// For caching_sha2_password it asks for the server's key only under an option that many drivers cannot set.
		return sha256Password
	}
	return mysql.CachingSha2Password
}

func (g *Guard) prove(l *wire.Login, account *mysql_db.User) (proved bool, err error) {
	method, proof := methodFor(l, account), l.Proof
	// A client that proposes another method than the greeting's may have left its proof out.
	if method != l.Method || method != mysql.MysqlNativePassword {
		if proof, err = l.Switch(method); err != nil {
			return false, err
		}
	}
	switch {
	case len(proof) == 0 || string(proof) == "\x00":
		return account.AuthString == "", nil
	case method == mysql.MysqlNativePassword:
		return isNativeProof(account, l.Salt, proof), nil
	case method == sha256Password:
		const asksForKey = 1
		password, err := readPassword(l, proof, asksForKey)
		return err == nil && isPassword(account, l.Salt, password), err
	}
	return g.proveWithCache(l, account, proof)
}

// cached is what caching_sha2_password remembers of an account's password, while that is the stored one.
type cached struct {
	stored string
	digest [sha256.Size]byte
}

func (g *Guard) proveWithCache(l *wire.Login, account *mysql_db.User, proof []byte) (bool, error) {
	key := mysql_db.UserPrimaryKey{User: account.User, Host: account.Host}
	if entry, ok := g.passwords.Load(key); ok && len(proof) == sha256.Size {
		known := entry.(cached)
		if known.stored == account.AuthString && mysql.VerifyHashedCachingSha2Password(proof, l.Salt, known.digest[:]) {
			return true, l.Tell(mysql.CachingSha2FastAuth)
		}
	}
	answer, err := l.Ask(mysql.CachingSha2FullAuth)
	if err != nil {
		return false, err
	}
	const asksForKey = 2
	password, err := readPassword(l, answer, asksForKey)
	if err != nil || !isPassword(account, l.Salt, password) {
		return false, err
	}
	g.passwords.Store(key, cacheOf(account, password))
	return true, nil
}

func cacheOf(account *mysql_db.User, password []byte) cached {
	once := sha256.Sum256(password)
	return cached{stored: account.AuthString, digest: sha256.Sum256(once[:])}
}

// serverKey lasts as long as the process. It is made when a client first needs it.
var serverKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// readPassword returns the password in a client's answer, after sending it the server's key if
// it asks for that. It returns nil for an answer that it cannot read, which no account has.
func readPassword(l *wire.Login, answer []byte, asksForKey byte) ([]byte, error) {
	wantsKey := len(answer) == 1 && answer[0] == asksForKey
	if l.TLS != nil && !wantsKey {
		return withoutTerminator(answer), nil
	}
	key, err := serverKey()
	if err == nil && wantsKey {
		answer, err = sendKey(l, &key.PublicKey)
	}
	if err != nil {
		return nil, err
	}
	password, _ := rsa.DecryptOAEP(sha1.New(), nil, key, answer, nil)
	for i := range password {
		password[i] ^= l.Salt[i%len(l.Salt)]
	}
	return withoutTerminator(password), nil
}

func sendKey(l *wire.Login, key *rsa.PublicKey) (answer []byte, err error) {
	encoded, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return nil, err
	}
	return l.Ask(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: encoded})...)
}

func withoutTerminator(password []byte) []byte {
	if len(password) == 0 || password[len(password)-1] != 0 {
		return nil
	}
	return password[:len(password)-1]
}

func isNativeProof(account *mysql_db.User, salt, proof []byte) bool {
	if account.AuthString == "" || len(proof) != sha1.Size {
		return false
	}
	hash, err := mysql.DecodeMysqlNativePasswordHex(account.AuthString)
	return err == nil && mysql.VerifyHashedMysqlNativePassword(proof, salt, hash)
}

// maxHashedPassword bounds the work of checking a caching_sha2_password hash, which grows with the square of the length.
const maxHashedPassword = 1024

// isPassword checks a password that is not empty against the account's hash.
func isPassword(account *mysql_db.User, salt, password []byte) bool {
	if account.Plugin == string(mysql.MysqlNativePassword) {
		return isNativeProof(account, salt, mysql.ScrambleMysqlNativePassword(salt, password))
	}
	if account.AuthString == "" || len(password) == 0 || len(password) > maxHashedPassword {
		return false
	}
	_, rounds, storedSalt, _, err := mysql.DeserializeCachingSha2PasswordAuthString([]byte(account.AuthString))
	if err != nil {
		return false
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(string(password), storedSalt, rounds)
	return err == nil && subtle.ConstantTimeCompare(hash, []byte(account.AuthString)) == 1
}

// meetsRequire checks the REQUIRE clause of CREATE USER.
func meetsRequire(account *mysql_db.User, state *tls.ConnectionState) bool {
	if account.SslType == "" || state == nil {
		return account.SslType == ""
	}
	if account.SslCipher != "" && account.SslCipher != tls.CipherSuiteName(state.CipherSuite) {
		return false
	}
	if len(state.PeerCertificates) == 0 {
		return account.SslType != "X509" && account.X509Issuer == "" && account.X509Subject == ""
	}
	certificate := state.PeerCertificates[0]
	return isNamed(certificate.Issuer, account.X509Issuer) && isNamed(certificate.Subject, account.X509Subject)
}

// isNamed compares a certificate's name with one written as /C=SE/CN=name, which may be empty for any.
func isNamed(name pkix.Name, wanted string) bool {
	var written string
	for part := range strings.SplitSeq(name.String(), ",") {
		written = "/" + part + written
	}
	return wanted == "" || wanted == written
}

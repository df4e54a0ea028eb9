package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// ErrNoToken means that a token was never made, or has been revoked.
var ErrNoToken = errors.New("store: no such token")

// Right is something that a token allows.
type Right string

// The rights of a token. None implies another.
const (
	// RightRead allows looking at the tenant's runs, collections and spend.
	RightRead Right = "read"
	// RightRun allows uploading, classifying, and starting, continuing, cancelling
	// and deleting runs.
	RightRun Right = "run"
	// RightApprove allows deciding on a call that waits.
	RightApprove Right = "approve"
	// RightCurate allows making, changing and deleting collections.
	RightCurate Right = "curate"
)

// AllRights returns every right.
func AllRights() []Right { return []Right{RightRead, RightRun, RightApprove, RightCurate} }

// Token is what is stored of an API token. Its secret is not.
type Token struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	// Name says who holds the token, and is recorded with their decisions.
	Name    string    `json:"name"`
	Rights  []Right   `json:"rights"`
	Created time.Time `json:"created,omitzero"`
	Revoked bool      `json:"revoked,omitempty"`
}

// CreateToken stores a token with the Tenant, Name and Rights of t. It returns
// the token and its secret, which cannot be had again.
func (s *Store) CreateToken(ctx context.Context, t Token) (_ Token, secret string, err error) {
	if err := t.check(); err != nil {
		return Token{}, "", err
	}
	t.ID = strings.ToLower(rand.Text()[:10])
	t.Created = sqldb.Time(time.Now().UnixMilli())
	t.Revoked = false
	secret = "shirabe_" + strings.ToLower(rand.Text())
	var rights []string
	for _, r := range t.Rights {
		rights = append(rights, string(r))
	}
	err = s.db().Commit(ctx, sqldb.SurvivePowerLoss, sqldb.Bind(
		"INSERT INTO shirabe_tokens (id, hash, tenant, name, rights, created) VALUES ($1, $2, $3, $4, $5, $6)",
		t.ID, hashSecret(secret), t.Tenant, sqldb.Text(t.Name), strings.Join(rights, " "), t.Created.UnixMilli()))
	if err != nil {
		return Token{}, "", err
	}
	return t, secret, nil
}

func (t Token) check() error {
	if err := storage.CheckTenantName(t.Tenant); err != nil {
		return err
	}
	if len(t.Rights) == 0 {
		return sqldb.Invalid("a token needs at least one right")
	}
	for _, r := range t.Rights {
		if !slices.Contains(AllRights(), r) {
			return sqldb.Invalid("there is no right %q; use any of %v", r, AllRights())
		}
	}
	return nil
}

// hashSecret needs neither salt nor stretching, since a secret is 130 random bits.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns the token that has a secret, or [ErrNoToken].
func (s *Store) Authenticate(ctx context.Context, secret string) (Token, error) {
	tokens, err := readTokens(ctx, s.db(), sqldb.Where("hash = ? AND NOT revoked", hashSecret(secret)))
	if err != nil {
		return Token{}, err
	}
	if len(tokens) == 0 {
		return Token{}, ErrNoToken
	}
	return tokens[0], nil
}

// Tokens returns every token, the revoked too, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return readTokens(ctx, s.db(), new(sqldb.Conditions))
}

func readTokens(ctx context.Context, db *sqldb.DB, where *sqldb.Conditions) (tokens []Token, err error) {
	query := sqldb.Bind("SELECT id, tenant, name, rights, created, revoked FROM shirabe_tokens WHERE "+where.String()+" ORDER BY created, id", where.Args...)
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		tokens, err = sqldb.Collect(ctx, tx, query, scanToken)
		return err
	})
	return tokens, err
}

func scanToken(rows *sql.Rows, t *Token) error {
	var rights string
	var created int64
	err := rows.Scan(&t.ID, &t.Tenant, &t.Name, &rights, &created, &t.Revoked)
	for r := range strings.FieldsSeq(rights) {
		t.Rights = append(t.Rights, Right(r))
	}
	t.Created = sqldb.Time(created)
	return err
}

// RevokeToken ends the token with an id for good, or returns [ErrNoToken].
func (s *Store) RevokeToken(ctx context.Context, id string) error {
	return s.db().Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "UPDATE shirabe_tokens SET revoked = TRUE WHERE id = $1 RETURNING id", sqldb.Text(id)).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			// The id is cut short, in case a secret was given in its place.
			return sqldb.Refuse(ErrNoToken, "no token has the id %.10q", id)
		}
		return err
	})
}

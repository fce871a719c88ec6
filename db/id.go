package db

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// encodeUUID sends an id as its 16 bytes. pgx would otherwise print and reparse each one.
func encodeUUID(v any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
	id, ok := v.(uuid.UUID)
	return &uuidPlan{}, pgtype.UUID{Bytes: id, Valid: true}, ok
}

type uuidPlan struct{ next pgtype.EncodePlan }

func (p *uuidPlan) SetNext(next pgtype.EncodePlan) { p.next = next }

func (p *uuidPlan) Encode(v any, buf []byte) ([]byte, error) {
	return p.next.Encode(pgtype.UUID{Bytes: v.(uuid.UUID), Valid: true}, buf)
}

// NewID returns an id that sorts by time, which keeps indexes compact and lets lists page by id.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// idSkew is how far the time in an id, from a server's clock, may be from its row's, by the database's.
const idSkew = 5 * time.Minute

// IDsAround bounds the ids of the rows that were made between two times, and come before a cursor.
func IDsAround(since, until time.Time, cursor uuid.UUID) (after, before uuid.UUID) {
	before = idAt(until.Add(idSkew))
	if bytes.Compare(cursor[:], before[:]) < 0 {
		before = cursor
	}
	return idAt(since.Add(-idSkew)), before
}

// idAt sorts just before every id that NewID makes at a time or later.
func idAt(t time.Time) (id uuid.UUID) {
	// An id starts with 48 bits of milliseconds.
	millis := min(max(t.UnixMilli(), 0), 1<<48-1)
	binary.BigEndian.PutUint64(id[:], uint64(millis)<<16)
	return id
}

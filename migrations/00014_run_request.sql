-- +goose Up

-- What templates read as request, as JSON. It is empty unless a webhook has kept it.
ALTER TABLE runs ADD COLUMN request text NOT NULL DEFAULT '';

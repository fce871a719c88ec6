-- name: ClaimFormSubmission :execrows
INSERT INTO form_submissions (id, running_until) VALUES (@id, now() + make_interval(secs => @seconds::float8))
ON CONFLICT DO NOTHING;

-- name: GetFormSubmission :one
SELECT outcome, (running_until IS NULL)::boolean AS finished,
       coalesce(running_until > now(), false)::boolean AS running,
       (created_at < now() - make_interval(secs => @outcome_seconds::float8))::boolean AS expired
FROM form_submissions WHERE id = @id;

-- name: FinishFormSubmission :exec
UPDATE form_submissions SET running_until = NULL, outcome = @outcome WHERE id = @id;

-- name: InterruptFormSubmission :exec
UPDATE form_submissions SET running_until = now() WHERE id = @id;

-- name: DeleteFormSubmission :exec
DELETE FROM form_submissions WHERE id = @id;

-- name: EraseOldFormOutcomes :exec
UPDATE form_submissions SET outcome = NULL
WHERE outcome IS NOT NULL AND created_at < now() - make_interval(secs => @seconds::float8);

-- name: DeleteOldFormSubmissions :exec
DELETE FROM form_submissions WHERE created_at < now() - make_interval(secs => @seconds::float8);

-- Times are milliseconds since 1970 by the database's clock, so replicas need not agree on theirs.

-- Every change to a repository's tasks locks its row first.
CREATE TABLE repository (
    name         TEXT PRIMARY KEY,
    paused_until BIGINT NOT NULL DEFAULT 0
);

-- A row lives from the first event until its latest generation has been worked.
CREATE TABLE task (
    repo        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    generation  BIGINT NOT NULL DEFAULT 1,
    background  INTEGER NOT NULL,
    delivery    TEXT NOT NULL,
    hint        TEXT NOT NULL,
    queued_at   BIGINT NOT NULL,
    not_before  BIGINT NOT NULL DEFAULT 0,
    job_id      BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT NOT NULL DEFAULT 0,
    attempts    INTEGER NOT NULL DEFAULT 0,
    last_error  TEXT NOT NULL DEFAULT '',
    -- '' while there is work to do, else 'failed' or 'gave-up'.
    ended       TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (repo, kind, subject)
);

CREATE INDEX task_turn ON task (repo, job_id, background, queued_at) WHERE ended = '';

-- The index of open pull requests. The JSON columns belong to the bot.
CREATE TABLE pull (
    repo        TEXT NOT NULL,
    number      BIGINT NOT NULL,
    head        TEXT NOT NULL,
    base        TEXT NOT NULL,
    base_commit TEXT NOT NULL,
    state       TEXT NOT NULL,
    claims      TEXT NOT NULL,
    outcome     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (repo, number)
);

CREATE INDEX pull_head ON pull (repo, head);

-- What a pull request's review read elsewhere, so that a change there reviews it again.
CREATE TABLE watch (
    topic  TEXT NOT NULL,
    repo   TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (topic, repo, number)
);

CREATE INDEX watch_pull ON watch (repo, number);

-- +goose Up

-- skills

-- Written once and never updated.
CREATE TABLE skill_version (
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    name         TEXT NOT NULL,
    version      BIGINT NOT NULL,
    digest       TEXT NOT NULL,
    author_type  TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    task_id      TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    description  BYTEA NOT NULL,
    manifest     TEXT NOT NULL,
    PRIMARY KEY (workspace_id, name, version)
);

-- A file's bytes, shared by every version that has them.
CREATE TABLE skill_blob (
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    digest       TEXT NOT NULL,
    data         BYTEA,
    PRIMARY KEY (workspace_id, digest)
);

CREATE TABLE skill_policy (
    workspace_id TEXT NOT NULL PRIMARY KEY REFERENCES workspace (id),
    policy       TEXT NOT NULL
);

CREATE TABLE installation (
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    name         TEXT NOT NULL,
    host         TEXT NOT NULL,
    person_id    TEXT NOT NULL REFERENCES person (id),
    version      BIGINT NOT NULL,
    -- The request whose approval put this version there.
    request_id   TEXT NOT NULL REFERENCES request (id),
    mode         TEXT NOT NULL,
    -- The newest version that has been offered.
    offered      BIGINT NOT NULL,
    removing     BOOLEAN NOT NULL,
    PRIMARY KEY (workspace_id, name, host)
);

-- What has come of a request to install.
CREATE TABLE placement (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    name         TEXT NOT NULL,
    host         TEXT NOT NULL,
    state        TEXT NOT NULL,
    cause        BYTEA
);
CREATE INDEX placement_open ON placement (host, request_id) WHERE state = 'open';

-- The people who want no offers.
CREATE TABLE skill_mute (
    person_id    TEXT NOT NULL PRIMARY KEY REFERENCES person (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id)
);

-- setup

-- One for each request that put files in place.
CREATE TABLE setup (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    request_id   TEXT NOT NULL UNIQUE REFERENCES request (id),
    name         TEXT NOT NULL,
    host         TEXT NOT NULL,
    version      BIGINT NOT NULL,
    person_id    TEXT NOT NULL REFERENCES person (id),
    state        TEXT NOT NULL,
    progress     TEXT NOT NULL
);
CREATE INDEX setup_by_skill ON setup (workspace_id, name, host, id);
CREATE INDEX setup_open ON setup (host, id) WHERE state IN ('pending', 'waiting_for_model', 'needs_attention');

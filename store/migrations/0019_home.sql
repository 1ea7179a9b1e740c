-- +goose Up

-- mediation

-- The paired people who have opened the bot's home page, which is kept true for them alone.
CREATE TABLE home_viewer (
    platform TEXT NOT NULL,
    user_id  TEXT NOT NULL,
    PRIMARY KEY (platform, user_id)
);

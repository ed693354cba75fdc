-- Format 1. Columns called `record` or `value` hold JSON.

-- Finished work, under a digest of everything that could change it.
CREATE TABLE results (
    key TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

-- Patches, prompts, logs, test results and judge replies, under their SHA-256.
CREATE TABLE blobs (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- Faults of a sandbox or a judge. They are kept to be read, and never stand in for a result.
CREATE TABLE faults (
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

-- Every call to a judge, whether or not its answer was of use.
CREATE TABLE calls (record TEXT NOT NULL, made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP) STRICT;

-- The release check as the latest command left it.
CREATE TABLE checks (record TEXT NOT NULL) STRICT;

-- Or the audit as the latest command left it.
CREATE TABLE method (record TEXT NOT NULL) STRICT;
CREATE TABLE benchmarks (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
CREATE TABLE tasks (benchmark TEXT NOT NULL REFERENCES benchmarks ON DELETE CASCADE, record TEXT NOT NULL) STRICT;
CREATE TABLE trials (benchmark TEXT NOT NULL REFERENCES benchmarks ON DELETE CASCADE, record TEXT NOT NULL) STRICT;

-- People's decisions, oldest first. `subject` is a digest of the three names, the prompt and the patch.
CREATE TABLE reviews (
    benchmark TEXT NOT NULL,
    task TEXT NOT NULL,
    trial TEXT NOT NULL,
    subject TEXT NOT NULL,
    record TEXT NOT NULL
) STRICT;

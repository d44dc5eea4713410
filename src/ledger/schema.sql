-- Version 1, to which `upgrade.sql` adds. `run`, `event`, `inventory` and `sighting` are facts, and merge by union.
-- `package` follows from the events of each path. Times are nanoseconds since 1970.

CREATE TABLE run (
    id INTEGER PRIMARY KEY,
    started INTEGER NOT NULL,
    user TEXT NOT NULL,
    host TEXT NOT NULL,
    tool TEXT NOT NULL
);

CREATE TABLE event (
    path BLOB NOT NULL,
    -- The time, but always past the path's previous event, whatever the clock says.
    sequence INTEGER NOT NULL,
    run INTEGER NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    verdict TEXT,
    -- The fingerprint of the members, where they can serve as a baseline.
    content BLOB,
    other_path BLOB,
    size INTEGER NOT NULL,
    algorithms TEXT NOT NULL,
    -- JSON: the identifier, counts, findings and reason.
    details TEXT NOT NULL,
    PRIMARY KEY (path, sequence, run)
) WITHOUT ROWID;

CREATE TRIGGER event_stays BEFORE DELETE ON event BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER event_is_final BEFORE UPDATE ON event BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;

CREATE TABLE inventory (
    content BLOB NOT NULL,
    part INTEGER NOT NULL,
    packed BLOB NOT NULL,
    PRIMARY KEY (content, part)
);

-- A path was there at these times, though not audited: that tells a copy from a move.
CREATE TABLE sighting (
    path BLOB PRIMARY KEY,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE package (
    path BLOB PRIMARY KEY,
    fate TEXT NOT NULL,
    baseline BLOB,
    verdict TEXT,
    audited INTEGER,
    sequence INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    size INTEGER NOT NULL,
    algorithms TEXT NOT NULL,
    predecessor BLOB,
    successor BLOB
) WITHOUT ROWID;

CREATE INDEX package_by_baseline ON package (substr(baseline, 1, 8), first_seen);

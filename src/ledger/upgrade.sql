-- From version 1 to version 2. A new ledger is made by `schema.sql` and then this.

-- A summary of the sizes and times that an audit saw.
ALTER TABLE event ADD COLUMN stamp INTEGER;
-- JSON: the checks that failed or passed. It is NULL in the events of version 1.
ALTER TABLE event ADD COLUMN facts TEXT;

-- The last component of the path.
ALTER TABLE package ADD COLUMN name BLOB;
ALTER TABLE package ADD COLUMN stamp INTEGER;
-- While a check is failed: the fingerprint of the bytes that failed it, or zeros.
ALTER TABLE package ADD COLUMN failed_content BLOB;
-- JSON: the rest of the path's state.
ALTER TABLE package ADD COLUMN more TEXT;

CREATE INDEX package_by_name ON package (name);
CREATE INDEX package_by_failure ON package (failed_content) WHERE failed_content IS NOT NULL;

-- The folder `new` continues the folder `old`, which had vanished or which a link had led to.
CREATE TABLE relocation (
    new BLOB NOT NULL,
    old BLOB NOT NULL,
    time INTEGER NOT NULL,
    by_link INTEGER NOT NULL,
    PRIMARY KEY (new, old, time)
) WITHOUT ROWID;

-- Where a link in a PATH has led since this time.
CREATE TABLE link (
    path BLOB NOT NULL,
    time INTEGER NOT NULL,
    target BLOB NOT NULL,
    PRIMARY KEY (path, time)
) WITHOUT ROWID;

-- Adds the work in the attached store `other` to this one. Doing so twice changes nothing.

INSERT OR IGNORE INTO main.blobs SELECT * FROM other.blobs;

-- What a folder is used for, and its notes of work in progress, concern only that folder.
INSERT INTO main.results
SELECT * FROM other.results WHERE kind NOT IN ('command', 'standard', 'roster') AND kind NOT LIKE '% in progress'
ON CONFLICT (key) DO UPDATE SET made = max(made, excluded.made), value = CASE
    -- These two are sets.
    WHEN kind IN ('inputs', 'downgrades') THEN (
        SELECT json_group_array(item) FROM (
            SELECT ours.value AS item FROM json_each(results.value) AS ours
            UNION SELECT theirs.value FROM json_each(excluded.value) AS theirs
        )
    )
    -- The stores first met different scripts of a judge, so its unmarked answers can be credited to neither.
    WHEN kind = 'scripts' AND value <> excluded.value THEN '""'
    WHEN excluded.made >= made THEN excluded.value
    ELSE value
END;

-- Shards that started from copies of one folder all hold its calls, which were paid for once.
INSERT INTO main.calls SELECT * FROM other.calls WHERE (record, made) NOT IN (SELECT record, made FROM main.calls);
INSERT INTO main.faults SELECT * FROM other.faults EXCEPT SELECT * FROM main.faults;

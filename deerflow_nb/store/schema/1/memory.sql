-- With SQLite these stay empty: memory has files of its own there, which are rewritten on forgetting.
CREATE TABLE memory_items (
    namespace TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL, PRIMARY KEY (namespace, key));

-- The queue, the off switch and the spending.
CREATE TABLE memory_notes (
    person TEXT NOT NULL, name TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (person, name));

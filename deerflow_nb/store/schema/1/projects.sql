-- With a folder, it is the project that the folder's notebooks have by default.
CREATE TABLE projects (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, folder TEXT NOT NULL, instructions TEXT NOT NULL);

-- The path is a notebook's, or a folder's.
CREATE TABLE members (path TEXT PRIMARY KEY, project TEXT NOT NULL);

-- The blob holds the document's text.
CREATE TABLE documents (
    project TEXT NOT NULL, name TEXT NOT NULL, title TEXT NOT NULL, note TEXT NOT NULL, size BIGINT NOT NULL,
    blob TEXT NOT NULL, added DOUBLE PRECISION NOT NULL, PRIMARY KEY (project, name));

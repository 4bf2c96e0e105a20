-- Each message that a listed person sent lately. `pending` holds its place in the chat until it is dealt with.
CREATE TABLE chat_messages (
    account TEXT NOT NULL, id TEXT NOT NULL, person TEXT NOT NULL, received DOUBLE PRECISION NOT NULL,
    pending TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '', run TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (account, id));
CREATE INDEX chat_messages_by_person ON chat_messages (person, received);
CREATE INDEX chat_messages_by_age ON chat_messages (received);

-- The thread that one person has in one place of a chat.
CREATE TABLE chat_threads (
    account TEXT NOT NULL, conversation TEXT NOT NULL, thread TEXT NOT NULL, PRIMARY KEY (account, conversation));

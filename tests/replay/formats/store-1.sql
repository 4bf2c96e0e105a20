BEGIN TRANSACTION;
CREATE TABLE events (
            run TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq));
INSERT INTO "events" VALUES('987f294098ba',0,'{"type":"RunStarted","thread":"first","prompt":"What is six times seven?","options":{},"model":"scripted","folder":"/project","at":1798988623.8405962}');
INSERT INTO "events" VALUES('987f294098ba',1,'{"type":"SandboxReady","isolation":"bubblewrap","at":1798988624.9585552}');
INSERT INTO "events" VALUES('987f294098ba',2,'{"type":"Told","text":"Today is 2027-01-03.\n\nWhat is six times seven?","at":1798988634.649698}');
INSERT INTO "events" VALUES('987f294098ba',3,'{"type":"Requested","model":"scripted","header":"97e2eed6f76d2eac34f768c353652887","at":1798988634.7123456}');
INSERT INTO "events" VALUES('987f294098ba',4,'{"type":"Replied","model":"scripted","text":"","calls":[{"id":"call_2","name":"python","arguments":{"code":"n = 6 * 7\nopen(''outputs/n.txt'', ''w'').write(str(n))\nprint(n)"}}],"usage":{"input_tokens":872,"output_tokens":20,"cost":null},"at":1798988635.1326048}');
INSERT INTO "events" VALUES('987f294098ba',5,'{"type":"StepStarted","call":{"id":"call_2","name":"python","arguments":{"code":"n = 6 * 7\nopen(''outputs/n.txt'', ''w'').write(str(n))\nprint(n)"}},"at":1798988635.1600199}');
INSERT INTO "events" VALUES('987f294098ba',6,'{"type":"StepFinished","call":"call_2","result":"42","outputs":[{"type":"printed","stream":"stdout","text":"42\n"}],"ran_code":true,"at":1798988635.1848738}');
INSERT INTO "events" VALUES('987f294098ba',7,'{"type":"Requested","model":"scripted","header":"97e2eed6f76d2eac34f768c353652887","at":1798988635.1859188}');
INSERT INTO "events" VALUES('987f294098ba',8,'{"type":"Replied","model":"scripted","text":"It is 42.","usage":{"input_tokens":937,"output_tokens":20,"cost":null},"at":1798988635.2411034}');
INSERT INTO "events" VALUES('987f294098ba',9,'{"type":"FileDelivered","name":"n.txt","blob":"b080ccd44c7163e91217cb28c0ef2191","at":1798988636.0837412}');
INSERT INTO "events" VALUES('987f294098ba',10,'{"type":"Fingerprinted","digests":{},"at":1798988636.0883412}');
INSERT INTO "events" VALUES('987f294098ba',11,'{"type":"RunFinished","status":"completed","answer":"It is 42.","claims":[{"kind":"number","text":"42","start":6,"supported":true,"evidence":{"kind":"step","excerpt":"42","step":"call_2"}}],"at":1798988636.0910602}');
CREATE TABLE exports (path TEXT PRIMARY KEY, digest TEXT NOT NULL, owner TEXT NOT NULL);
CREATE TABLE runs (
            id TEXT PRIMARY KEY, thread TEXT NOT NULL, question TEXT NOT NULL, status TEXT NOT NULL,
            started REAL NOT NULL);
INSERT INTO "runs" VALUES('987f294098ba','first','7d7286f776a736b0b6de116f5d022595','completed',1.798988623840596199e+09);
CREATE TABLE threads (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, folder TEXT NOT NULL, notebook TEXT NOT NULL,
            goal TEXT NOT NULL DEFAULT '', created REAL NOT NULL, updated REAL NOT NULL);
INSERT INTO "threads" VALUES('first','What is six times seven?','/project','','',1.79898862401660466188e+09,1.7989886240167396068e+09);
CREATE TABLE turns (
            thread TEXT NOT NULL, position INTEGER NOT NULL, cell TEXT NOT NULL, run TEXT NOT NULL,
            at REAL NOT NULL, PRIMARY KEY (thread, position));
INSERT INTO "turns" VALUES('first',1,'a','987f294098ba',1.7989886240167396068e+09);
CREATE INDEX runs_by_question ON runs (question);
CREATE INDEX runs_by_thread ON runs (thread);
COMMIT;
PRAGMA user_version = 1;

BEGIN TRANSACTION;
CREATE TABLE abilities ( name TEXT NOT NULL, label TEXT NOT NULL, description TEXT NOT NULL, category TEXT NOT NULL, access_level TEXT NOT NULL, writes BOOLEAN NOT NULL, enabled BOOLEAN NOT NULL, available BOOLEAN NOT NULL, former_names TEXT NOT NULL, input_schema TEXT NOT NULL, output_schema TEXT, annotations TEXT, origin TEXT, CONSTRAINT pk_abilities PRIMARY KEY (name), CONSTRAINT ck_abilities_access_level CHECK (access_level IN ('public', 'authenticated', 'author', 'editor', 'admin')), CONSTRAINT ck_abilities_writes CHECK (writes IN (0, 1)), CONSTRAINT ck_abilities_enabled CHECK (enabled IN (0, 1)), CONSTRAINT ck_abilities_available CHECK (available IN (0, 1)) );
INSERT INTO "abilities" VALUES('files/read','Read','Reads a file. Naïve 🙂','files','public',0,1,1,'[]','{"type":"object"}',NULL,NULL,NULL);
INSERT INTO "abilities" VALUES('files/write','','','files','author',1,1,1,'[]','{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}','{"type":"object"}','{"readOnlyHint":false}','{"source":"files","name":"write","fingerprint":"abc"}');
CREATE TABLE activity (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	count INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	caller TEXT NOT NULL, 
	run TEXT NOT NULL, 
	profile TEXT NOT NULL, 
	request TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	action TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	reasons TEXT NOT NULL, 
	watched TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	arguments TEXT, 
	CONSTRAINT pk_activity PRIMARY KEY (id)
);
INSERT INTO "activity" VALUES(1,1.79874067922058391566e+09,1,236,'library','','','44b60198485b092607244d51','read','direct','allowed','?','',3,'{"path":"a"}');
CREATE TABLE activity_requests (
	"key" TEXT NOT NULL, 
	request TEXT NOT NULL, 
	CONSTRAINT pk_activity_requests PRIMARY KEY ("key")
);
INSERT INTO "activity_requests" VALUES('44b60198485b092607244d51','{"context":{"agent":"guarded"}}');
CREATE TABLE activity_totals (
	at DOUBLE NOT NULL, 
	caller TEXT NOT NULL, 
	profile TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	last_at DOUBLE NOT NULL, 
	CONSTRAINT pk_activity_totals PRIMARY KEY (at, caller, profile, outcome)
);
INSERT INTO "activity_totals" VALUES(1798740000.0,'library','','allowed',1,236,1.79874067922058391566e+09);
CREATE TABLE activity_uses (
	profile TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_activity_uses PRIMARY KEY (profile, tool)
);
INSERT INTO "activity_uses" VALUES('','read',1.79874067922058391566e+09);
CREATE TABLE agents ( name TEXT NOT NULL, description TEXT NOT NULL, tool_policy TEXT, action_policy TEXT NOT NULL, guardrails TEXT NOT NULL DEFAULT '[]', record_arguments BOOLEAN NOT NULL DEFAULT false CONSTRAINT ck_agents_record_arguments CHECK (record_arguments IN (0, 1)), CONSTRAINT pk_agents PRIMARY KEY (name) );
INSERT INTO "agents" VALUES('coder','','{"mode":"deny","categories":["files"]}','{"tools":{"read":"direct"}}','[]',0);
INSERT INTO "agents" VALUES('writer','','{"mode":"allow","tools":["save"]}','{}','[]',0);
INSERT INTO "agents" VALUES('guarded','',NULL,'{}','["here"]',1);
CREATE TABLE alembic_version ( version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num) );
INSERT INTO "alembic_version" VALUES('0010');
CREATE TABLE approval_requests (
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	state TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	call TEXT NOT NULL, 
	reasons TEXT NOT NULL, 
	approvers TEXT NOT NULL, 
	owner TEXT, 
	run TEXT, 
	profile TEXT, 
	answered_by TEXT, 
	note TEXT, 
	attempt TEXT, 
	revision INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	answered_at DATETIME, 
	closed_at DATETIME, 
	CONSTRAINT pk_approval_requests PRIMARY KEY (id)
);
CREATE TABLE audit_events (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	by_token BOOLEAN NOT NULL, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	details TEXT NOT NULL, 
	CONSTRAINT pk_audit_events PRIMARY KEY (id)
);
CREATE TABLE done_once (
	"key" TEXT NOT NULL, 
	until DATETIME NOT NULL, 
	CONSTRAINT pk_done_once PRIMARY KEY ("key")
);
CREATE TABLE guardrails (
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	deny TEXT NOT NULL, 
	preview TEXT NOT NULL, 
	rules TEXT NOT NULL, 
	always BOOLEAN NOT NULL, 
	enforce BOOLEAN NOT NULL, exceptions TEXT, approvers TEXT, "limits" TEXT, "after" TEXT, 
	CONSTRAINT pk_guardrails PRIMARY KEY (name), 
	CONSTRAINT ck_guardrails_always CHECK (always IN (0, 1)), 
	CONSTRAINT ck_guardrails_enforce CHECK (enforce IN (0, 1))
);
INSERT INTO "guardrails" VALUES('here','','[]','[]','[{"tools":["save"],"arguments":["path"],"kind":"path","only":["/repo"],"never":[".env"]}]',0,1,'[{"tools":["save"],"also":["/notes"],"until":"2999-01-01T00:00:00Z","reason":"Notes."}]','[]','[]','[]');
CREATE TABLE marks (
	run TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	ability TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	until DATETIME NOT NULL, 
	CONSTRAINT pk_marks PRIMARY KEY (run, caller, tool, ability)
);
CREATE TABLE profiles ( name TEXT NOT NULL, description TEXT NOT NULL, agent TEXT, context TEXT NOT NULL, expect TEXT NOT NULL, record_arguments BOOLEAN NOT NULL DEFAULT false CONSTRAINT ck_profiles_record_arguments CHECK (record_arguments IN (0, 1)), format TEXT, members TEXT, CONSTRAINT pk_profiles PRIMARY KEY (name), CONSTRAINT fk_profiles_agent FOREIGN KEY(agent) REFERENCES agents (name) DEFERRABLE INITIALLY DEFERRED );
INSERT INTO "profiles" VALUES('chat','','writer','{"modes":["chat"],"access_level":"admin"}','{"visible":["read","save"],"exact":true}',0,NULL,NULL);
CREATE TABLE projections ( name TEXT NOT NULL, ability TEXT NOT NULL, modes TEXT NOT NULL, requires_opt_in BOOLEAN NOT NULL, requires_pipeline_opt_in BOOLEAN NOT NULL, mandatory BOOLEAN NOT NULL, enabled BOOLEAN NOT NULL, action_policy TEXT NOT NULL, action_policy_by_mode TEXT NOT NULL, former_names TEXT NOT NULL, description TEXT, input_schema TEXT, CONSTRAINT pk_projections PRIMARY KEY (name), CONSTRAINT ck_projections_action_policy CHECK (action_policy IN ('direct', 'preview', 'forbidden')), CONSTRAINT fk_projections_ability FOREIGN KEY(ability) REFERENCES abilities (name) DEFERRABLE INITIALLY DEFERRED, CONSTRAINT ck_projections_requires_opt_in CHECK (requires_opt_in IN (0, 1)), CONSTRAINT ck_projections_requires_pipeline_opt_in CHECK (requires_pipeline_opt_in IN (0, 1)), CONSTRAINT ck_projections_mandatory CHECK (mandatory IN (0, 1)), CONSTRAINT ck_projections_enabled CHECK (enabled IN (0, 1)) );
INSERT INTO "projections" VALUES('read','files/read','["chat","pipeline"]',0,0,1,1,'direct','{}','[]',NULL,NULL);
INSERT INTO "projections" VALUES('save','files/write','["chat"]',1,0,0,1,'direct','{"chat":"preview"}','["write"]','Saves a file.',NULL);
CREATE TABLE revision_changes ( revision INTEGER NOT NULL, position INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, before_key TEXT, after_key TEXT, "before" TEXT, "after" TEXT, CONSTRAINT pk_revision_changes PRIMARY KEY (revision, position), CONSTRAINT fk_revision_changes_revision FOREIGN KEY(revision) REFERENCES revisions (number) );
INSERT INTO "revision_changes" VALUES(1,0,'ability','files/read',NULL,'files/read',NULL,'{"name":"files/read","label":"Read","description":"Reads a file. Naïve 🙂","category":"files"}');
INSERT INTO "revision_changes" VALUES(1,1,'ability','files/write',NULL,'files/write',NULL,'{"name":"files/write","category":"files","writes":true,"access_level":"author","origin":{"source":"files","name":"write","fingerprint":"abc"},"annotations":{"readOnlyHint":false},"input_schema":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}},"output_schema":{"type":"object"}}');
INSERT INTO "revision_changes" VALUES(1,2,'projection','read',NULL,'read',NULL,'{"name":"read","ability":"files/read","modes":["chat","pipeline"],"mandatory":true}');
INSERT INTO "revision_changes" VALUES(1,3,'projection','write',NULL,'write',NULL,'{"name":"write","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"description":"Saves a file."}');
INSERT INTO "revision_changes" VALUES(1,4,'agent','coder',NULL,'coder',NULL,'{"name":"coder","tool_policy":{"mode":"deny","categories":["files"]},"action_policy":{"tools":{"read":"direct"}}}');
INSERT INTO "revision_changes" VALUES(1,5,'agent','writer',NULL,'writer',NULL,'{"name":"writer","tool_policy":{"mode":"allow","tools":["write"]}}');
INSERT INTO "revision_changes" VALUES(1,6,'profile','chat',NULL,'chat',NULL,'{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","write"],"exact":true}}');
INSERT INTO "revision_changes" VALUES(2,0,'projection','save','write','save','{"name":"write","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"description":"Saves a file."}','{"name":"save","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"former_names":["write"],"description":"Saves a file."}');
INSERT INTO "revision_changes" VALUES(2,1,'agent','writer','writer','writer','{"name":"writer","tool_policy":{"mode":"allow","tools":["write"]}}','{"name":"writer","tool_policy":{"mode":"allow","tools":["save"]}}');
INSERT INTO "revision_changes" VALUES(2,2,'profile','chat','chat','chat','{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","write"],"exact":true}}','{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","save"],"exact":true}}');
INSERT INTO "revision_changes" VALUES(3,0,'guardrail','here',NULL,'here',NULL,'{"name":"here","rules":[{"tools":["save"],"arguments":["path"],"kind":"path","only":["/repo"],"never":[".env"]}],"exceptions":[{"tools":["save"],"also":["/notes"],"until":"2999-01-01T00:00:00Z","reason":"Notes."}]}');
INSERT INTO "revision_changes" VALUES(3,1,'agent','guarded',NULL,'guarded',NULL,'{"name":"guarded","guardrails":["here"],"record_arguments":true}');
CREATE TABLE revision_impacts ( revision INTEGER NOT NULL, position INTEGER NOT NULL, profile TEXT NOT NULL, profile_key TEXT NOT NULL, gained TEXT NOT NULL, lost TEXT NOT NULL, redefined TEXT NOT NULL, actions TEXT NOT NULL, rules TEXT NOT NULL DEFAULT '{}', locations TEXT, approvers TEXT, "limits" TEXT, "after" TEXT, CONSTRAINT pk_revision_impacts PRIMARY KEY (revision, position), CONSTRAINT fk_revision_impacts_revision FOREIGN KEY(revision) REFERENCES revisions (number) );
INSERT INTO "revision_impacts" VALUES(1,0,'chat','chat','["read","write"]','[]','[]','{}','{}',NULL,NULL,NULL,NULL);
INSERT INTO "revision_impacts" VALUES(2,0,'chat','chat','["save"]','["write"]','[]','{}','{}',NULL,NULL,NULL,NULL);
CREATE TABLE revisions ( number INTEGER NOT NULL, created_at DATETIME NOT NULL, author TEXT NOT NULL, message TEXT NOT NULL, change_count INTEGER NOT NULL, impact_count INTEGER NOT NULL, broken_contracts TEXT NOT NULL, reverts INTEGER, by_token BOOLEAN, CONSTRAINT pk_revisions PRIMARY KEY (number) );
INSERT INTO "revisions" VALUES(1,'2026-12-25 07:52:10.047919','ci','Start',7,1,'[]',NULL,NULL);
INSERT INTO "revisions" VALUES(2,'2026-12-25 07:52:10.060908','ci','Rename write',3,1,'[]',NULL,NULL);
INSERT INTO "revisions" VALUES(3,'2026-12-31 18:11:19.202880','ci','',2,0,'[]',NULL,0);
CREATE TABLE secrets ( name TEXT NOT NULL, value TEXT NOT NULL, CONSTRAINT pk_secrets PRIMARY KEY (name) );
CREATE TABLE sign_in_failures ( id INTEGER NOT NULL, username_hash TEXT NOT NULL, address TEXT NOT NULL, created_at DATETIME NOT NULL, CONSTRAINT pk_sign_in_failures PRIMARY KEY (id) );
CREATE TABLE sign_ins ( secret_hash TEXT NOT NULL, username TEXT NOT NULL, expires_at DATETIME NOT NULL, CONSTRAINT pk_sign_ins PRIMARY KEY (secret_hash), CONSTRAINT fk_sign_ins_username FOREIGN KEY(username) REFERENCES users (name) );
INSERT INTO "sign_ins" VALUES('b6a3c53aab0d00b64e66f805feed1837b23325419893e4f66d4acee7830251d5','admin','2026-12-25 19:52:10.185745');
CREATE TABLE spending (
	counter TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	amount TEXT NOT NULL, 
	total TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	run TEXT, 
	until DATETIME NOT NULL, 
	CONSTRAINT pk_spending PRIMARY KEY (counter, scope, number)
);
CREATE TABLE stamp ( id INTEGER NOT NULL, value TEXT NOT NULL, recorded TEXT NOT NULL, revision INTEGER NOT NULL, "stopped_runs" TEXT, CONSTRAINT pk_stamp PRIMARY KEY (id), CONSTRAINT ck_stamp_one_row CHECK (id = 1) );
INSERT INTO "stamp" VALUES(1,'a7a433f3f2e281d50b9ac423aa86eecf','a7a433f3f2e281d50b9ac423aa86eecf',3,NULL);
CREATE TABLE tokens ( name TEXT NOT NULL, secret_hash TEXT NOT NULL, profiles TEXT, created_at DATETIME NOT NULL, expires_at DATETIME, role TEXT NOT NULL DEFAULT 'runtime' CONSTRAINT ck_tokens_role CHECK (role IN ('runtime', 'viewer', 'editor')), owner TEXT, audited BOOLEAN, needs_membership BOOLEAN, last_seen_at DATETIME, CONSTRAINT pk_tokens PRIMARY KEY (name), CONSTRAINT uq_tokens_secret_hash UNIQUE (secret_hash) );
INSERT INTO "tokens" VALUES('ci','957bd64cdae837b35c41c6484f7fb09c9ba04136a49cd8c221ca599c1076bbc7','["chat"]','2026-12-25 07:52:10.183301',NULL,'runtime',NULL,NULL,NULL,NULL);
CREATE TABLE used_approvals (
	"key" TEXT NOT NULL, 
	attempt TEXT, 
	used_at DATETIME NOT NULL, 
	CONSTRAINT pk_used_approvals PRIMARY KEY ("key")
);
CREATE TABLE "users" (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT NOT NULL, 
	groups TEXT, issuer TEXT, subject TEXT, 
	CONSTRAINT pk_users PRIMARY KEY (name), 
	CONSTRAINT ck_users_role CHECK (role IN ('member', 'viewer', 'editor', 'admin'))
);
INSERT INTO "users" VALUES('admin','admin','scrypt:32768:8:1$0HgeroJ6wHg2Boom$026e6b53a6397dbe6b47e501c0f672f184fa226026ae5771d073eefa2642fb26df2c220d589d11f8e4522962007080e71bf32dc93e408db855b65a7fe423c873',NULL,NULL,NULL);
CREATE TABLE waiting_definitions (
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	found_at DATETIME NOT NULL, 
	rejected BOOLEAN DEFAULT 0 NOT NULL, rejected_by TEXT, rejected_at DATETIME, rejected_because TEXT, 
	CONSTRAINT pk_waiting_definitions PRIMARY KEY ("key"), 
	CONSTRAINT ck_waiting_definitions_rejected CHECK (rejected IN (0, 1))
);
CREATE TABLE webhook_messages (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	content TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME, 
	error TEXT, 
	CONSTRAINT pk_webhook_messages PRIMARY KEY (number)
);
CREATE TABLE webhook_sender (
	seen_at DATETIME NOT NULL, 
	busy_until DATETIME NOT NULL
);
CREATE UNIQUE INDEX uq_abilities_lower_name ON abilities (lower(name));
CREATE INDEX ix_projections_ability ON projections (ability);
CREATE UNIQUE INDEX uq_projections_lower_name ON projections (lower(name));
CREATE UNIQUE INDEX uq_agents_lower_name ON agents (lower(name));
CREATE INDEX ix_profiles_agent ON profiles (agent);
CREATE UNIQUE INDEX uq_profiles_lower_name ON profiles (lower(name));
CREATE TRIGGER stamp_abilities_insert AFTER insert ON abilities BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_abilities_update AFTER update ON abilities BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_abilities_delete AFTER delete ON abilities BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_projections_insert AFTER insert ON projections BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_projections_update AFTER update ON projections BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_projections_delete AFTER delete ON projections BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_agents_insert AFTER insert ON agents BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_agents_update AFTER update ON agents BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_agents_delete AFTER delete ON agents BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_profiles_insert AFTER insert ON profiles BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_profiles_update AFTER update ON profiles BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_profiles_delete AFTER delete ON profiles BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE INDEX ix_revision_changes_before_key ON revision_changes (before_key);
CREATE INDEX ix_revision_changes_after_key ON revision_changes (after_key);
CREATE INDEX ix_revision_impacts_profile_key ON revision_impacts (profile_key);
CREATE UNIQUE INDEX uq_tokens_lower_name ON tokens (lower(name));
CREATE UNIQUE INDEX uq_guardrails_lower_name ON guardrails (lower(name));
CREATE TRIGGER stamp_guardrails_insert AFTER insert ON guardrails BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_guardrails_update AFTER update ON guardrails BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE TRIGGER stamp_guardrails_delete AFTER delete ON guardrails BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END;
CREATE INDEX ix_activity_at ON activity (at);
CREATE INDEX ix_activity_caller ON activity (caller, at);
CREATE INDEX ix_activity_profile ON activity (profile, at);
CREATE INDEX ix_activity_tool ON activity (tool, at);
CREATE INDEX ix_activity_run ON activity (run, at) WHERE run != '';
CREATE INDEX ix_activity_request ON activity (request, at) WHERE request != '';
CREATE INDEX ix_activity_outcome ON activity (outcome, at) WHERE outcome != 'allowed';
CREATE INDEX ix_used_approvals_used_at ON used_approvals (used_at);
CREATE INDEX ix_approval_requests_key ON approval_requests ("key");
CREATE INDEX ix_approval_requests_run ON approval_requests (run);
CREATE INDEX ix_approval_requests_expires_at ON approval_requests (expires_at);
CREATE INDEX ix_webhook_messages_created_at ON webhook_messages (created_at);
CREATE INDEX ix_webhook_messages_due_at ON webhook_messages (due_at);
CREATE INDEX ix_spending_span ON spending (counter, scope, until, number);
CREATE INDEX ix_spending_run ON spending (run);
CREATE INDEX ix_spending_until ON spending (until);
CREATE INDEX ix_marks_until ON marks (until);
CREATE INDEX ix_done_once_until ON done_once (until);
CREATE INDEX ix_audit_events_at ON audit_events (at);
CREATE INDEX ix_audit_events_subject ON audit_events (subject);
CREATE UNIQUE INDEX uq_users_lower_name ON users (lower(name));
CREATE UNIQUE INDEX uq_users_issuer ON users (issuer, subject);
COMMIT;

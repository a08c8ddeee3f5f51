BEGIN TRANSACTION;
CREATE TABLE abilities (
	name TEXT NOT NULL, 
	label TEXT NOT NULL, 
	description TEXT NOT NULL, 
	category TEXT NOT NULL, 
	access_level TEXT NOT NULL, 
	writes BOOLEAN NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	available BOOLEAN NOT NULL, 
	former_names TEXT NOT NULL, 
	input_schema TEXT NOT NULL, 
	output_schema TEXT, 
	annotations TEXT, 
	origin TEXT, 
	CONSTRAINT pk_abilities PRIMARY KEY (name), 
	CONSTRAINT ck_abilities_access_level CHECK (access_level IN ('public', 'authenticated', 'author', 'editor', 'admin')), 
	CONSTRAINT ck_abilities_writes CHECK (writes IN (0, 1)), 
	CONSTRAINT ck_abilities_enabled CHECK (enabled IN (0, 1)), 
	CONSTRAINT ck_abilities_available CHECK (available IN (0, 1))
);
INSERT INTO "abilities" VALUES('notes/retired','','','general','public',0,0,0,'[]','{"type":"object"}',NULL,NULL,NULL);
INSERT INTO "abilities" VALUES('notes/run','','','notes','public',0,1,1,'[]','{"type":"object"}',NULL,NULL,NULL);
INSERT INTO "abilities" VALUES('notes/send','','','mail','author',1,1,1,'[]','{"type":"object"}',NULL,NULL,NULL);
INSERT INTO "abilities" VALUES('notes/read','Read a note','Reads a note. Naïve 🙂','notes','public',0,1,1,'["notes/open"]','{"type":"object","properties":{"path":{"type":"string"}}}','{"type":"object"}','{"readOnlyHint":true}','{"source":"notebook","name":"open-note","fingerprint":"abc"}');
INSERT INTO "abilities" VALUES('clock/tick','','As approved.','clock','public',1,1,1,'[]','{"type":"object"}',NULL,NULL,'{"source":"clock","name":"tick","fingerprint":"cb5341a1bef0931e31b38cb81cbed21a"}');
INSERT INTO "abilities" VALUES('clock/tock','','As approved.','clock','public',1,1,1,'[]','{"type":"object"}',NULL,NULL,'{"source":"clock","name":"tock","fingerprint":"cb5341a1bef0931e31b38cb81cbed21a"}');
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
INSERT INTO "activity" VALUES(1,1.79827512760921597477e+09,1,250,'nightly','first','desk','','','','resolved','','',5,NULL);
INSERT INTO "activity" VALUES(2,1.79827512761770749085e+09,1,287,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/0.md"}');
INSERT INTO "activity" VALUES(3,1.79827512761942911144e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/1.md"}');
INSERT INTO "activity" VALUES(4,1.79827512761971259119e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/2.md"}');
INSERT INTO "activity" VALUES(5,1.79827512762121939659e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/3.md"}');
INSERT INTO "activity" VALUES(6,1.79827512762151861189e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/4.md"}');
INSERT INTO "activity" VALUES(7,1.79827512762167096137e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/5.md"}');
INSERT INTO "activity" VALUES(8,1.79827512762293982508e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/6.md"}');
INSERT INTO "activity" VALUES(9,1.79827512762320470812e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/7.md"}');
INSERT INTO "activity" VALUES(10,1.79827512762337660785e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/8.md"}');
INSERT INTO "activity" VALUES(11,1.79827512762352776523e+09,1,270,'nightly','first','desk','da504c2ce24c70fff6257f7b','note_read','direct','allowed','','',5,'{"path":"2026/9.md"}');
INSERT INTO "activity" VALUES(12,1.79827512762384343148e+09,1,306,'nightly','first','desk','3d77a3571104e198dcf0c19d','note_read','direct','allowed','','rule_failed on trial',5,'{"path":"draft.md"}');
INSERT INTO "activity" VALUES(13,1.79827512762406826023e+09,1,265,'nightly','first','desk','','note_read','forbidden','refused','rule_failed','',5,'{"path":".env"}');
INSERT INTO "activity" VALUES(14,1.79827512762452602383e+09,1,305,'nightly','first','desk','5493e93aaaab312267819a70','note_read','direct','allowed','','',5,'{"path":"é.md"}');
INSERT INTO "activity" VALUES(15,1.79827512762566518785e+09,1,314,'nightly','first','desk','c0729f069a57b97c5e1b8ac0','note_run','direct','allowed','','',5,'{"command":"ls -l"}');
INSERT INTO "activity" VALUES(16,1.79827512763912320133e+09,1,305,'nightly','first','desk','2460c83beaa6f3182c963827','note_run','preview','asked','arguments_required','',5,NULL);
INSERT INTO "activity" VALUES(17,1.79827512764127945901e+09,1,313,'nightly','first','desk','','note_send','preview','asked','needs_approval','',5,'{"to":"ann@example.com","pin":"[masked]","password":"[masked]"}');
INSERT INTO "activity" VALUES(18,1.79827512764197182653e+09,1,313,'nightly','first','desk','','note_send','preview','approved','needs_approval','',5,'{"to":"ann@example.com","pin":"[masked]","password":"[masked]"}');
INSERT INTO "activity" VALUES(19,1.79827512764247894293e+09,1,268,'nightly','first','desk','','note_run','preview','asked','rule_failed','',5,'{"command":"make"}');
INSERT INTO "activity" VALUES(20,1.79827512764286971094e+09,1,268,'nightly','first','desk','','note_run','preview','declined','rule_failed','',5,'{"command":"make"}');
INSERT INTO "activity" VALUES(21,1.79827512764321899418e+09,1,250,'nightly','first','desk','','no_such_tool','forbidden','refused','unknown_tool','',5,NULL);
INSERT INTO "activity" VALUES(22,1.79827512764391589166e+09,1,354,'nightly','second','','84b63e9f54e6eb1fe1fda91b','','','resolved','','',5,NULL);
INSERT INTO "activity" VALUES(23,1.7982751276446576118e+09,1,265,'nightly','second','','84b63e9f54e6eb1fe1fda91b','note_read','direct','allowed','','',5,'{"path":"a.md"}');
INSERT INTO "activity" VALUES(24,1.79827512764514851569e+09,3,250,'nightly','','night shift','','note_read','direct','allowed','','',5,'');
CREATE TABLE activity_requests (
	"key" TEXT NOT NULL, 
	request TEXT NOT NULL, 
	CONSTRAINT pk_activity_requests PRIMARY KEY ("key")
);
INSERT INTO "activity_requests" VALUES('da504c2ce24c70fff6257f7b','{"base":"/notes"}');
INSERT INTO "activity_requests" VALUES('3d77a3571104e198dcf0c19d','{"base":"/notes","cwd":"/notes/2026"}');
INSERT INTO "activity_requests" VALUES('5493e93aaaab312267819a70','{"source":"notebook","tool":"open-note"}');
INSERT INTO "activity_requests" VALUES('c0729f069a57b97c5e1b8ac0','{"only":["note_run"],"without":["note_read"]}');
INSERT INTO "activity_requests" VALUES('2460c83beaa6f3182c963827','{"access_level":"author","required_tools":["note_run"]}');
INSERT INTO "activity_requests" VALUES('84b63e9f54e6eb1fe1fda91b','{"context":{"modes":["chat"],"agent":"clerk","deny":["note_run"],"runtime_tools":[{"name":"ask_user"}]}}');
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
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','resolved',1,250,1.79827512760921597477e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','allowed',13,3642,1.79827512762566518785e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','refused',2,515,1.79827512764321899418e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','asked',3,886,1.79827512764247894293e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','approved',1,313,1.79827512764197182653e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','desk','declined',1,268,1.79827512764286971094e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','','resolved',1,354,1.79827512764391589166e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','','allowed',1,265,1.7982751276446576118e+09);
INSERT INTO "activity_totals" VALUES(1798272000.0,'nightly','night shift','allowed',3,250,1.79827512764514851569e+09);
CREATE TABLE activity_uses (
	profile TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_activity_uses PRIMARY KEY (profile, tool)
);
INSERT INTO "activity_uses" VALUES('desk','note_read',1.79827512762452602383e+09);
INSERT INTO "activity_uses" VALUES('desk','note_run',1.79827512764247894293e+09);
INSERT INTO "activity_uses" VALUES('desk','note_send',1.79827512764127945901e+09);
INSERT INTO "activity_uses" VALUES('','note_read',1.7982751276446576118e+09);
INSERT INTO "activity_uses" VALUES('night shift','note_read',1.79827512764514851569e+09);
CREATE TABLE agents (
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	tool_policy TEXT, 
	action_policy TEXT NOT NULL, guardrails TEXT NOT NULL DEFAULT '[]', record_arguments BOOLEAN NOT NULL DEFAULT false CONSTRAINT ck_agents_record_arguments CHECK (record_arguments IN (0, 1)), 
	CONSTRAINT pk_agents PRIMARY KEY (name)
);
INSERT INTO "agents" VALUES('clerk','Keeps the notes.','{"mode":"allow","tools":["note_send"],"categories":["notes"]}','{"tools":{"note_run":"direct"},"categories":{"mail":"preview"}}','["notes only"]',1);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE guardrails (
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	deny TEXT NOT NULL, 
	preview TEXT NOT NULL, 
	rules TEXT NOT NULL, 
	always BOOLEAN NOT NULL, 
	enforce BOOLEAN NOT NULL, 
	CONSTRAINT pk_guardrails PRIMARY KEY (name), 
	CONSTRAINT ck_guardrails_always CHECK (always IN (0, 1)), 
	CONSTRAINT ck_guardrails_enforce CHECK (enforce IN (0, 1))
);
INSERT INTO "guardrails" VALUES('on trial','','[]','[]','[{"tools":["note_read"],"arguments":["path"],"never":["*draft*"]}]',1,0);
INSERT INTO "guardrails" VALUES('notes only','One rule of each kind.','["note_old"]','["note_send"]','[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]',0,1);
CREATE TABLE profiles (
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	agent TEXT, 
	context TEXT NOT NULL, 
	expect TEXT NOT NULL, record_arguments BOOLEAN NOT NULL DEFAULT false CONSTRAINT ck_profiles_record_arguments CHECK (record_arguments IN (0, 1)), 
	CONSTRAINT pk_profiles PRIMARY KEY (name), 
	CONSTRAINT fk_profiles_agent FOREIGN KEY(agent) REFERENCES agents (name) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "profiles" VALUES('night shift','',NULL,'{"modes":["pipeline"],"interactive":true,"guardrails":["notes only"],"allow_only":["note_read","ask_user"],"allow_only_explicit":true,"tool_policy":{"mode":"deny","tools":["note_run"],"categories":["mail"]},"deny":["note_send"],"categories":["notes"],"allow_write_tools":true,"host_tool_policy":{"default_location":"control_plane","tools":{"note_run":{"execution_location":"runner"}}},"runtime_tools":[{"name":"ask_user","description":"Asks.","input_schema":{"type":"object","required":["question"]}}],"required_tools":["note_read"]}','{}',0);
INSERT INTO "profiles" VALUES('desk','A person at a desk.','clerk','{"modes":["chat"],"access_level":"admin","allow_only":["note_*","note_send"],"deny":["report_progress"],"autonomous":false}','{"visible":["note_read","note_run","note_send"],"hidden":["note_old"],"actions":{"note_run":"direct"},"abilities":{"note_read":"notes/read"},"calls":[{"tool":"note_read","arguments":{"path":"a.md"},"base":"/notes","cwd":"/notes/2026","action":"direct"}],"exact":true}',1);
CREATE TABLE projections (
	name TEXT NOT NULL, 
	ability TEXT NOT NULL, 
	modes TEXT NOT NULL, 
	requires_opt_in BOOLEAN NOT NULL, 
	requires_pipeline_opt_in BOOLEAN NOT NULL, 
	mandatory BOOLEAN NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	action_policy TEXT NOT NULL, 
	action_policy_by_mode TEXT NOT NULL, 
	former_names TEXT NOT NULL, 
	description TEXT, 
	input_schema TEXT, 
	CONSTRAINT pk_projections PRIMARY KEY (name), 
	CONSTRAINT ck_projections_action_policy CHECK (action_policy IN ('direct', 'preview', 'forbidden')), 
	CONSTRAINT fk_projections_ability FOREIGN KEY(ability) REFERENCES abilities (name) DEFERRABLE INITIALLY DEFERRED, 
	CONSTRAINT ck_projections_requires_opt_in CHECK (requires_opt_in IN (0, 1)), 
	CONSTRAINT ck_projections_requires_pipeline_opt_in CHECK (requires_pipeline_opt_in IN (0, 1)), 
	CONSTRAINT ck_projections_mandatory CHECK (mandatory IN (0, 1)), 
	CONSTRAINT ck_projections_enabled CHECK (enabled IN (0, 1))
);
INSERT INTO "projections" VALUES('note_read','notes/read','["chat","pipeline"]',0,0,0,1,'direct','{}','["note_open"]',NULL,NULL);
INSERT INTO "projections" VALUES('note_run','notes/run','["chat"]',0,0,0,1,'direct','{}','[]',NULL,NULL);
INSERT INTO "projections" VALUES('note_send','notes/send','["chat"]',1,1,0,1,'forbidden','{"chat":"preview"}','[]','Sends a note.','{"type":"object","properties":{"to":{"type":"string"},"pin":{"type":"string","writeOnly":true}}}');
INSERT INTO "projections" VALUES('note_old','notes/retired','["chat"]',0,0,0,1,'direct','{}','["note_retired"]',NULL,NULL);
INSERT INTO "projections" VALUES('tick','clock/tick','["chat","pipeline"]',1,0,0,1,'direct','{}','[]',NULL,NULL);
INSERT INTO "projections" VALUES('tock','clock/tock','["chat","pipeline"]',1,0,0,1,'direct','{}','[]',NULL,NULL);
CREATE TABLE revision_changes (
	revision INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	before_key TEXT, 
	after_key TEXT, 
	"before" TEXT, 
	"after" TEXT, 
	CONSTRAINT pk_revision_changes PRIMARY KEY (revision, position), 
	CONSTRAINT fk_revision_changes_revision FOREIGN KEY(revision) REFERENCES revisions (number)
);
INSERT INTO "revision_changes" VALUES(1,0,'ability','notes/read',NULL,'notes/read',NULL,'{"name":"notes/read","label":"Read a note","description":"Reads a note. Naïve 🙂","category":"notes","former_names":["notes/open"],"origin":{"source":"notebook","name":"open-note","fingerprint":"abc"},"annotations":{"readOnlyHint":true},"input_schema":{"type":"object","properties":{"path":{"type":"string"}}},"output_schema":{"type":"object"}}');
INSERT INTO "revision_changes" VALUES(1,1,'ability','notes/retired',NULL,'notes/retired',NULL,'{"name":"notes/retired","enabled":false,"available":false}');
INSERT INTO "revision_changes" VALUES(1,2,'ability','notes/run',NULL,'notes/run',NULL,'{"name":"notes/run","category":"notes"}');
INSERT INTO "revision_changes" VALUES(1,3,'ability','notes/send',NULL,'notes/send',NULL,'{"name":"notes/send","category":"mail","writes":true,"access_level":"author"}');
INSERT INTO "revision_changes" VALUES(1,4,'projection','note_read',NULL,'note_read',NULL,'{"name":"note_read","ability":"notes/read","modes":["chat","pipeline"],"former_names":["note_open"]}');
INSERT INTO "revision_changes" VALUES(1,5,'projection','note_retired',NULL,'note_retired',NULL,'{"name":"note_retired","ability":"notes/retired","modes":["archive"],"mandatory":true,"enabled":false}');
INSERT INTO "revision_changes" VALUES(1,6,'projection','note_run',NULL,'note_run',NULL,'{"name":"note_run","ability":"notes/run"}');
INSERT INTO "revision_changes" VALUES(1,7,'projection','note_send',NULL,'note_send',NULL,'{"name":"note_send","ability":"notes/send","requires_opt_in":true,"requires_pipeline_opt_in":true,"action_policy":"forbidden","action_policy_by_mode":{"chat":"preview"},"description":"Sends a note.","input_schema":{"type":"object","properties":{"to":{"type":"string"},"pin":{"type":"string","writeOnly":true}}}}');
INSERT INTO "revision_changes" VALUES(1,8,'guardrail','notes only',NULL,'notes only',NULL,'{"name":"notes only","description":"One rule of each kind.","deny":["note_retired"],"preview":["note_send"],"rules":[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]}');
INSERT INTO "revision_changes" VALUES(1,9,'guardrail','on trial',NULL,'on trial',NULL,'{"name":"on trial","always":true,"enforce":false,"rules":[{"tools":["note_read"],"arguments":["path"],"never":["*draft*"]}]}');
INSERT INTO "revision_changes" VALUES(1,10,'agent','clerk',NULL,'clerk',NULL,'{"name":"clerk","description":"Keeps the notes.","tool_policy":{"mode":"allow","tools":["note_send"],"categories":["notes"]},"action_policy":{"tools":{"note_run":"direct"},"categories":{"mail":"preview"}},"guardrails":["notes only"],"record_arguments":true}');
INSERT INTO "revision_changes" VALUES(1,11,'profile','desk',NULL,'desk',NULL,'{"name":"desk","description":"A person at a desk.","context":{"modes":["chat"],"access_level":"admin","agent":"clerk","allow_only":["note_*","note_send"],"deny":["report_progress"],"autonomous":false},"expect":{"visible":["note_read","note_run","note_send"],"hidden":["note_retired"],"actions":{"note_run":"direct"},"abilities":{"note_read":"notes/read"},"calls":[{"tool":"note_read","arguments":{"path":"a.md"},"base":"/notes","cwd":"/notes/2026","action":"direct"}],"exact":true},"record_arguments":true}');
INSERT INTO "revision_changes" VALUES(1,12,'profile','night shift',NULL,'night shift',NULL,'{"name":"night shift","context":{"modes":["pipeline"],"interactive":true,"guardrails":["notes only"],"allow_only":["note_read","ask_user"],"allow_only_explicit":true,"tool_policy":{"mode":"deny","tools":["note_run"],"categories":["mail"]},"deny":["note_send"],"categories":["notes"],"allow_write_tools":true,"host_tool_policy":{"default_location":"control_plane","tools":{"note_run":{"execution_location":"runner"}}},"runtime_tools":[{"name":"ask_user","description":"Asks.","input_schema":{"type":"object","required":["question"]}}],"required_tools":["note_read"]}}');
INSERT INTO "revision_changes" VALUES(2,0,'ability','notes/read','notes/read','notes/read','{"name":"notes/read","label":"Read a note","description":"Reads a note. Naïve 🙂","category":"notes","former_names":["notes/open"],"origin":{"source":"notebook","name":"open-note","fingerprint":"abc"},"annotations":{"readOnlyHint":true},"input_schema":{"type":"object","properties":{"path":{"type":"string"}}},"output_schema":{"type":"object"}}','{"name":"notes/read","category":"notes","enabled":false,"former_names":["notes/open"],"origin":{"source":"notebook","name":"open-note","fingerprint":"abc"}}');
INSERT INTO "revision_changes" VALUES(2,1,'guardrail','notes only','notes only','notes only','{"name":"notes only","description":"One rule of each kind.","deny":["note_retired"],"preview":["note_send"],"rules":[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]}','{"name":"notes only","preview":["note_run"]}');
INSERT INTO "revision_changes" VALUES(3,0,'ability','notes/read','notes/read','notes/read','{"name":"notes/read","category":"notes","enabled":false,"former_names":["notes/open"],"origin":{"source":"notebook","name":"open-note","fingerprint":"abc"}}','{"name":"notes/read","label":"Read a note","description":"Reads a note. Naïve 🙂","category":"notes","former_names":["notes/open"],"origin":{"source":"notebook","name":"open-note","fingerprint":"abc"},"annotations":{"readOnlyHint":true},"input_schema":{"type":"object","properties":{"path":{"type":"string"}}},"output_schema":{"type":"object"}}');
INSERT INTO "revision_changes" VALUES(3,1,'guardrail','notes only','notes only','notes only','{"name":"notes only","preview":["note_run"]}','{"name":"notes only","description":"One rule of each kind.","deny":["note_retired"],"preview":["note_send"],"rules":[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]}');
INSERT INTO "revision_changes" VALUES(4,0,'projection','note_old','note_retired','note_old','{"name":"note_retired","ability":"notes/retired","modes":["archive"],"mandatory":true,"enabled":false}','{"name":"note_old","ability":"notes/retired","former_names":["note_retired"]}');
INSERT INTO "revision_changes" VALUES(4,1,'guardrail','notes only','notes only','notes only','{"name":"notes only","description":"One rule of each kind.","deny":["note_retired"],"preview":["note_send"],"rules":[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]}','{"name":"notes only","description":"One rule of each kind.","deny":["note_old"],"preview":["note_send"],"rules":[{"tools":["note_read"],"arguments":["path"],"kind":"path","only":["/notes"],"never":[".env"],"base":"/notes"},{"tools":["note_run"],"arguments":["command"],"kind":"command","only":["ls *"],"action":"preview"},{"tools":["note_send"],"arguments":["to"],"kind":"email","only":["*@example.com"],"message":"Ours only."},{"tools":["note_send"],"arguments":["link"],"kind":"url","only":["example.com"],"optional":true},{"tools":["note_send"],"arguments":["copies"],"kind":"number","min":1,"max":2.5,"optional":true},{"tools":["note_send"],"arguments":["style.tone"],"never":["rude"],"optional":true}]}');
INSERT INTO "revision_changes" VALUES(4,2,'profile','desk','desk','desk','{"name":"desk","description":"A person at a desk.","context":{"modes":["chat"],"access_level":"admin","agent":"clerk","allow_only":["note_*","note_send"],"deny":["report_progress"],"autonomous":false},"expect":{"visible":["note_read","note_run","note_send"],"hidden":["note_retired"],"actions":{"note_run":"direct"},"abilities":{"note_read":"notes/read"},"calls":[{"tool":"note_read","arguments":{"path":"a.md"},"base":"/notes","cwd":"/notes/2026","action":"direct"}],"exact":true},"record_arguments":true}','{"name":"desk","description":"A person at a desk.","context":{"modes":["chat"],"access_level":"admin","agent":"clerk","allow_only":["note_*","note_send"],"deny":["report_progress"],"autonomous":false},"expect":{"visible":["note_read","note_run","note_send"],"hidden":["note_old"],"actions":{"note_run":"direct"},"abilities":{"note_read":"notes/read"},"calls":[{"tool":"note_read","arguments":{"path":"a.md"},"base":"/notes","cwd":"/notes/2026","action":"direct"}],"exact":true},"record_arguments":true}');
INSERT INTO "revision_changes" VALUES(5,0,'ability','clock/tick',NULL,'clock/tick',NULL,'{"name":"clock/tick","description":"As approved.","category":"clock","writes":true,"origin":{"source":"clock","name":"tick","fingerprint":"cb5341a1bef0931e31b38cb81cbed21a"}}');
INSERT INTO "revision_changes" VALUES(5,1,'ability','clock/tock',NULL,'clock/tock',NULL,'{"name":"clock/tock","description":"As approved.","category":"clock","writes":true,"origin":{"source":"clock","name":"tock","fingerprint":"cb5341a1bef0931e31b38cb81cbed21a"}}');
INSERT INTO "revision_changes" VALUES(5,2,'projection','tick',NULL,'tick',NULL,'{"name":"tick","ability":"clock/tick","modes":["chat","pipeline"],"requires_opt_in":true}');
INSERT INTO "revision_changes" VALUES(5,3,'projection','tock',NULL,'tock',NULL,'{"name":"tock","ability":"clock/tock","modes":["chat","pipeline"],"requires_opt_in":true}');
CREATE TABLE revision_impacts (
	revision INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	profile TEXT NOT NULL, 
	profile_key TEXT NOT NULL, 
	gained TEXT NOT NULL, 
	lost TEXT NOT NULL, 
	redefined TEXT NOT NULL, 
	actions TEXT NOT NULL, rules TEXT NOT NULL DEFAULT '{}', 
	CONSTRAINT pk_revision_impacts PRIMARY KEY (revision, position), 
	CONSTRAINT fk_revision_impacts_revision FOREIGN KEY(revision) REFERENCES revisions (number)
);
INSERT INTO "revision_impacts" VALUES(1,0,'desk','desk','["note_read","note_run","note_send"]','[]','[]','{}','{}');
INSERT INTO "revision_impacts" VALUES(1,1,'night shift','night shift','["note_read"]','[]','[]','{}','{}');
INSERT INTO "revision_impacts" VALUES(2,0,'desk','desk','[]','["note_read"]','[]','{"note_run":["direct","preview"]}','{"note_run":"wider","note_send":"wider"}');
INSERT INTO "revision_impacts" VALUES(2,1,'night shift','night shift','[]','["note_read"]','[]','{}','{}');
INSERT INTO "revision_impacts" VALUES(3,0,'desk','desk','["note_read"]','[]','[]','{"note_run":["preview","direct"]}','{"note_run":"narrower","note_send":"narrower"}');
INSERT INTO "revision_impacts" VALUES(3,1,'night shift','night shift','["note_read"]','[]','[]','{}','{}');
CREATE TABLE revisions (
	number INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	author TEXT NOT NULL, 
	message TEXT NOT NULL, 
	change_count INTEGER NOT NULL, 
	impact_count INTEGER NOT NULL, 
	broken_contracts TEXT NOT NULL, reverts INTEGER, 
	CONSTRAINT pk_revisions PRIMARY KEY (number)
);
INSERT INTO "revisions" VALUES(1,'2026-12-26 08:52:06.885162','ci','Add the notes',13,2,'[]',NULL);
INSERT INTO "revisions" VALUES(2,'2026-12-26 08:52:06.925196','ci','Try it',2,2,'[{"profile":"desk","tool":"note_read","expected":"direct","arguments":{"path":"a.md"},"reasons":[{"code":"disabled","message":"The ability ''notes/read'' is switched off.","fix":"Turn on enabled of ability ''notes/read''."}]},{"profile":"desk","tool":"note_read","expected":"visible","reasons":[{"code":"disabled","message":"The ability ''notes/read'' is switched off.","fix":"Turn on enabled of ability ''notes/read''."}]},{"profile":"desk","tool":"note_run","expected":"direct","reasons":[{"code":"needs_approval","message":"The guardrail ''notes only'' has a person approve each call of ''note_run''.","fix":"Remove ''note_run'' from preview of guardrail ''notes only''."}]}]',NULL);
INSERT INTO "revisions" VALUES(3,'2026-12-26 08:52:07.044948','ann','Revert revision 2',2,2,'[]',2);
INSERT INTO "revisions" VALUES(4,'2026-12-26 08:52:07.169082','ci','',3,0,'[]',NULL);
INSERT INTO "revisions" VALUES(5,'2026-12-26 08:52:07.324503','ci','Import clock',4,0,'[]',NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_secrets PRIMARY KEY (name)
);
CREATE TABLE sign_in_failures (
	id INTEGER NOT NULL, 
	username_hash TEXT NOT NULL, 
	address TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_sign_in_failures PRIMARY KEY (id)
);
CREATE TABLE sign_ins (
	secret_hash TEXT NOT NULL, 
	username TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sign_ins PRIMARY KEY (secret_hash), 
	CONSTRAINT fk_sign_ins_username FOREIGN KEY(username) REFERENCES users (name)
);
CREATE TABLE stamp (
	id INTEGER NOT NULL, 
	value TEXT NOT NULL, 
	recorded TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	CONSTRAINT pk_stamp PRIMARY KEY (id), 
	CONSTRAINT ck_stamp_one_row CHECK (id = 1)
);
INSERT INTO "stamp" VALUES(1,'dbbccd2b49ad375fde0b3e5f736bb5e7','dbbccd2b49ad375fde0b3e5f736bb5e7',5);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	profiles TEXT, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, role TEXT NOT NULL DEFAULT 'runtime' CONSTRAINT ck_tokens_role CHECK (role IN ('runtime', 'viewer', 'editor')), 
	CONSTRAINT pk_tokens PRIMARY KEY (name), 
	CONSTRAINT uq_tokens_secret_hash UNIQUE (secret_hash)
);
INSERT INTO "tokens" VALUES('runtime','06a75561fa56d0c2f82d8c572d0c86a8541d119f6f318523a5d01f39235f2793',NULL,'2026-12-26 08:52:09.087700',NULL,'runtime');
INSERT INTO "tokens" VALUES('viewer','e6d9fa1ababfed12f209788348488a6b40d4b8912db69c0f49521e49b53d8f22',NULL,'2026-12-26 08:52:09.171537',NULL,'viewer');
INSERT INTO "tokens" VALUES('editor','8d148538eb8deb80930c281e95f1644974659e378e49c0539641868aa68b1080',NULL,'2026-12-26 08:52:09.200389',NULL,'editor');
INSERT INTO "tokens" VALUES('bound','efe07c22f5f66e43c4c7b8f87ee943997df3dab2a1c95c0a9fd56b3f8005277b','["desk"]','2026-12-26 08:52:09.274085','2126-01-01 00:00:00.000000','runtime');
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT NOT NULL, 
	CONSTRAINT pk_users PRIMARY KEY (name), 
	CONSTRAINT ck_users_role CHECK (role IN ('viewer', 'editor', 'admin'))
);
INSERT INTO "users" VALUES('root','admin','scrypt:32768:8:1$lBvtt4wBrfMS3kbl$6af3fbe0f2b43cf6a9d93ec3aa1fa6a3a472abd8152ac9c51b8b3c3a06dae214f46253e27b590977d23a33b8bbd8504becbb31d9f50d4c478137eacc96ee8bf8');
INSERT INTO "users" VALUES('old','editor','scrypt:32768:8:1$c7f6MvyUVxVs04sP$c1f788efea37c40a124776b544f26655b3d2f88362da4ba663f0f51f5e74d64dbeb2cd51dd833fc6ae2652e8bfcb64a896b723348ccde817e3a007c70492ef33');
INSERT INTO "users" VALUES('guest','viewer','scrypt:32768:8:1$WoHAIMsInSHIRyR9$945a9fcfe05cf6b321addc6373d60355027d099d0aef8b705d100ed345a54d4f0dad541a1819f4327354ba074b19cc3d865651db19fe4ed296aac25872775ed3');
CREATE TABLE waiting_definitions (
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	found_at DATETIME NOT NULL, 
	rejected BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_waiting_definitions PRIMARY KEY ("key"), 
	CONSTRAINT ck_waiting_definitions_rejected CHECK (rejected IN (0, 1))
);
INSERT INTO "waiting_definitions" VALUES('ec3f7e81d3f8369f5e65524f8863862d2ecd4f4316211ad2b0b53c38f90e789f','clock','fc6660f92703054560707350270ecc0e','{"name":"tock","description":"Changed at the source."}','2026-12-26 08:52:07.444968',1);
INSERT INTO "waiting_definitions" VALUES('76a0b08f60db82ecc568e4e96c5a421cd7fa4de866441372a07f90946acbf679','clock','fc6660f92703054560707350270ecc0e','{"name":"tick","description":"Changed at the source."}','2026-12-26 08:52:07.451347',0);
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
CREATE UNIQUE INDEX uq_users_lower_name ON users (lower(name));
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
CREATE INDEX ix_activity_watched ON activity (at) WHERE watched != '';
COMMIT;

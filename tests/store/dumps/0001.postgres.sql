SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.renew_stamp() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN IF current_setting('toolpolicy.renewed', true) = TG_TABLE_SCHEMA THEN RETURN NULL; END IF; PERFORM set_config('toolpolicy.renewed', TG_TABLE_SCHEMA, true); EXECUTE 'UPDATE ' || quote_ident(TG_TABLE_SCHEMA) || '.stamp SET value = gen_random_uuid()'; RETURN NULL; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.abilities (
    name text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL,
    description text NOT NULL,
    category text NOT NULL,
    access_level text NOT NULL,
    writes boolean NOT NULL,
    enabled boolean NOT NULL,
    available boolean NOT NULL,
    former_names text NOT NULL,
    input_schema text NOT NULL,
    output_schema text,
    annotations text,
    origin text,
    CONSTRAINT ck_abilities_access_level CHECK ((access_level = ANY (ARRAY['public'::text, 'authenticated'::text, 'author'::text, 'editor'::text, 'admin'::text])))
);
CREATE TABLE public.agents (
    name text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL,
    tool_policy text,
    action_policy text NOT NULL
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.profiles (
    name text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL,
    agent text COLLATE pg_catalog."C",
    context text NOT NULL,
    expect text NOT NULL
);
CREATE TABLE public.projections (
    name text NOT NULL COLLATE pg_catalog."C",
    ability text NOT NULL COLLATE pg_catalog."C",
    modes text NOT NULL,
    requires_opt_in boolean NOT NULL,
    requires_pipeline_opt_in boolean NOT NULL,
    mandatory boolean NOT NULL,
    enabled boolean NOT NULL,
    action_policy text NOT NULL,
    action_policy_by_mode text NOT NULL,
    former_names text NOT NULL,
    description text,
    input_schema text,
    CONSTRAINT ck_projections_action_policy CHECK ((action_policy = ANY (ARRAY['direct'::text, 'preview'::text, 'forbidden'::text])))
);
CREATE TABLE public.revision_changes (
    revision integer NOT NULL,
    "position" integer NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    before_key text,
    after_key text,
    before text,
    after text
);
CREATE TABLE public.revision_impacts (
    revision integer NOT NULL,
    "position" integer NOT NULL,
    profile text NOT NULL,
    profile_key text NOT NULL,
    gained text NOT NULL,
    lost text NOT NULL,
    redefined text NOT NULL,
    actions text NOT NULL
);
CREATE TABLE public.revisions (
    number integer NOT NULL,
    created_at timestamp without time zone NOT NULL,
    author text NOT NULL,
    message text NOT NULL,
    change_count integer NOT NULL,
    impact_count integer NOT NULL,
    broken_contracts text NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.sign_in_failures (
    id integer NOT NULL,
    username_hash text NOT NULL,
    address text NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.sign_in_failures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sign_in_failures_id_seq OWNED BY public.sign_in_failures.id;
CREATE TABLE public.sign_ins (
    secret_hash text NOT NULL,
    username text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp without time zone NOT NULL
);
CREATE TABLE public.stamp (
    id integer NOT NULL,
    value text NOT NULL,
    recorded text NOT NULL,
    revision integer NOT NULL,
    CONSTRAINT ck_stamp_one_row CHECK ((id = 1))
);
CREATE TABLE public.tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    secret_hash text NOT NULL,
    profiles text,
    created_at timestamp without time zone NOT NULL,
    expires_at timestamp without time zone
);
CREATE TABLE public.users (
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    password_hash text NOT NULL,
    CONSTRAINT ck_users_role CHECK ((role = ANY (ARRAY['viewer'::text, 'editor'::text, 'admin'::text])))
);
ALTER TABLE ONLY public.sign_in_failures ALTER COLUMN id SET DEFAULT nextval('public.sign_in_failures_id_seq'::regclass);
INSERT INTO public.abilities VALUES ('files/read', 'Read', 'Reads a file. Naïve 🙂', 'files', 'public', false, true, true, '[]', '{"type":"object"}', NULL, NULL, NULL);
INSERT INTO public.abilities VALUES ('files/write', '', '', 'files', 'author', true, true, true, '[]', '{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}', '{"type":"object"}', '{"readOnlyHint":false}', '{"source":"files","name":"write","fingerprint":"abc"}');
INSERT INTO public.agents VALUES ('coder', '', '{"mode":"deny","categories":["files"]}', '{"tools":{"read":"direct"}}');
INSERT INTO public.agents VALUES ('writer', '', '{"mode":"allow","tools":["save"]}', '{}');
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.profiles VALUES ('chat', '', 'writer', '{"modes":["chat"],"access_level":"admin"}', '{"visible":["read","save"],"exact":true}');
INSERT INTO public.projections VALUES ('read', 'files/read', '["chat","pipeline"]', false, false, true, true, 'direct', '{}', '[]', NULL, NULL);
INSERT INTO public.projections VALUES ('save', 'files/write', '["chat"]', true, false, false, true, 'direct', '{"chat":"preview"}', '["write"]', 'Saves a file.', NULL);
INSERT INTO public.revision_changes VALUES (1, 0, 'ability', 'files/read', NULL, 'files/read', NULL, '{"name":"files/read","label":"Read","description":"Reads a file. Naïve 🙂","category":"files"}');
INSERT INTO public.revision_changes VALUES (1, 1, 'ability', 'files/write', NULL, 'files/write', NULL, '{"name":"files/write","category":"files","writes":true,"access_level":"author","origin":{"source":"files","name":"write","fingerprint":"abc"},"annotations":{"readOnlyHint":false},"input_schema":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}},"output_schema":{"type":"object"}}');
INSERT INTO public.revision_changes VALUES (1, 2, 'projection', 'read', NULL, 'read', NULL, '{"name":"read","ability":"files/read","modes":["chat","pipeline"],"mandatory":true}');
INSERT INTO public.revision_changes VALUES (1, 3, 'projection', 'write', NULL, 'write', NULL, '{"name":"write","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"description":"Saves a file."}');
INSERT INTO public.revision_changes VALUES (1, 4, 'agent', 'coder', NULL, 'coder', NULL, '{"name":"coder","tool_policy":{"mode":"deny","categories":["files"]},"action_policy":{"tools":{"read":"direct"}}}');
INSERT INTO public.revision_changes VALUES (1, 5, 'agent', 'writer', NULL, 'writer', NULL, '{"name":"writer","tool_policy":{"mode":"allow","tools":["write"]}}');
INSERT INTO public.revision_changes VALUES (1, 6, 'profile', 'chat', NULL, 'chat', NULL, '{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","write"],"exact":true}}');
INSERT INTO public.revision_changes VALUES (2, 0, 'projection', 'save', 'write', 'save', '{"name":"write","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"description":"Saves a file."}', '{"name":"save","ability":"files/write","requires_opt_in":true,"action_policy_by_mode":{"chat":"preview"},"former_names":["write"],"description":"Saves a file."}');
INSERT INTO public.revision_changes VALUES (2, 1, 'agent', 'writer', 'writer', 'writer', '{"name":"writer","tool_policy":{"mode":"allow","tools":["write"]}}', '{"name":"writer","tool_policy":{"mode":"allow","tools":["save"]}}');
INSERT INTO public.revision_changes VALUES (2, 2, 'profile', 'chat', 'chat', 'chat', '{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","write"],"exact":true}}', '{"name":"chat","context":{"modes":["chat"],"access_level":"admin","agent":"writer"},"expect":{"visible":["read","save"],"exact":true}}');
INSERT INTO public.revision_impacts VALUES (1, 0, 'chat', 'chat', '["read","write"]', '[]', '[]', '{}');
INSERT INTO public.revision_impacts VALUES (2, 0, 'chat', 'chat', '["save"]', '["write"]', '[]', '{}');
INSERT INTO public.revisions VALUES (1, '2026-12-25 07:52:11.105414', 'ci', 'Start', 7, 1, '[]');
INSERT INTO public.revisions VALUES (2, '2026-12-25 07:52:11.121127', 'ci', 'Rename write', 3, 1, '[]');
INSERT INTO public.sign_ins VALUES ('f6ee5bb2f4bffdad20ed4016a58ace0cef914e2157bdb5ff87b6a6241ae82e47', 'admin', '2026-12-25 19:52:11.306065');
INSERT INTO public.stamp VALUES (1, 'cbeca6a0b245095754c944f6865a1f39', 'cbeca6a0b245095754c944f6865a1f39', 2);
INSERT INTO public.tokens VALUES ('ci', '957bd64cdae837b35c41c6484f7fb09c9ba04136a49cd8c221ca599c1076bbc7', '["chat"]', '2026-12-25 07:52:11.304168', NULL);
INSERT INTO public.users VALUES ('admin', 'admin', 'scrypt:32768:8:1$fUVKENZnHQ0ZxZEg$9de02184eac0ad262722a42105c009fc45e791c37d2dee714079586afb446ad7a03e76b9cedaee913af59d4b949e85db7bbc82d1df337363abd52f56da29011e');
SELECT pg_catalog.setval('public.sign_in_failures_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.abilities
    ADD CONSTRAINT pk_abilities PRIMARY KEY (name);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT pk_agents PRIMARY KEY (name);
ALTER TABLE ONLY public.profiles
    ADD CONSTRAINT pk_profiles PRIMARY KEY (name);
ALTER TABLE ONLY public.projections
    ADD CONSTRAINT pk_projections PRIMARY KEY (name);
ALTER TABLE ONLY public.revision_changes
    ADD CONSTRAINT pk_revision_changes PRIMARY KEY (revision, "position");
ALTER TABLE ONLY public.revision_impacts
    ADD CONSTRAINT pk_revision_impacts PRIMARY KEY (revision, "position");
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT pk_revisions PRIMARY KEY (number);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT pk_secrets PRIMARY KEY (name);
ALTER TABLE ONLY public.sign_in_failures
    ADD CONSTRAINT pk_sign_in_failures PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT pk_sign_ins PRIMARY KEY (secret_hash);
ALTER TABLE ONLY public.stamp
    ADD CONSTRAINT pk_stamp PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT pk_users PRIMARY KEY (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_secret_hash UNIQUE (secret_hash);
CREATE INDEX ix_profiles_agent ON public.profiles USING btree (agent);
CREATE INDEX ix_projections_ability ON public.projections USING btree (ability);
CREATE INDEX ix_revision_changes_after_key ON public.revision_changes USING btree (after_key);
CREATE INDEX ix_revision_changes_before_key ON public.revision_changes USING btree (before_key);
CREATE INDEX ix_revision_impacts_profile_key ON public.revision_impacts USING btree (profile_key);
CREATE UNIQUE INDEX uq_abilities_lower_name ON public.abilities USING btree (lower(name));
CREATE UNIQUE INDEX uq_agents_lower_name ON public.agents USING btree (lower(name));
CREATE UNIQUE INDEX uq_profiles_lower_name ON public.profiles USING btree (lower(name));
CREATE UNIQUE INDEX uq_projections_lower_name ON public.projections USING btree (lower(name));
CREATE UNIQUE INDEX uq_tokens_lower_name ON public.tokens USING btree (lower(name));
CREATE UNIQUE INDEX uq_users_lower_name ON public.users USING btree (lower(name));
CREATE TRIGGER stamp_abilities BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.abilities FOR EACH STATEMENT EXECUTE FUNCTION public.renew_stamp();
CREATE TRIGGER stamp_agents BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.agents FOR EACH STATEMENT EXECUTE FUNCTION public.renew_stamp();
CREATE TRIGGER stamp_profiles BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.profiles FOR EACH STATEMENT EXECUTE FUNCTION public.renew_stamp();
CREATE TRIGGER stamp_projections BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.projections FOR EACH STATEMENT EXECUTE FUNCTION public.renew_stamp();
ALTER TABLE ONLY public.profiles
    ADD CONSTRAINT fk_profiles_agent FOREIGN KEY (agent) REFERENCES public.agents(name) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.projections
    ADD CONSTRAINT fk_projections_ability FOREIGN KEY (ability) REFERENCES public.abilities(name) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.revision_changes
    ADD CONSTRAINT fk_revision_changes_revision FOREIGN KEY (revision) REFERENCES public.revisions(number);
ALTER TABLE ONLY public.revision_impacts
    ADD CONSTRAINT fk_revision_impacts_revision FOREIGN KEY (revision) REFERENCES public.revisions(number);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT fk_sign_ins_username FOREIGN KEY (username) REFERENCES public.users(name);

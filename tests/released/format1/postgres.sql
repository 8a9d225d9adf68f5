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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.channel (
    id bigint NOT NULL,
    platform character varying NOT NULL,
    name character varying NOT NULL,
    space character varying NOT NULL,
    parent character varying,
    private boolean NOT NULL,
    jump_prefix character varying,
    settings character varying NOT NULL,
    removed_at bigint
);
CREATE SEQUENCE public.channel_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.channel_id_seq OWNED BY public.channel.id;
CREATE TABLE public.link (
    identity character varying NOT NULL,
    url character varying NOT NULL,
    was_read boolean NOT NULL,
    title character varying,
    site_name character varying,
    summary character varying,
    picture character varying
);
CREATE TABLE public.lookup (
    channel_id bigint NOT NULL,
    key bigint NOT NULL,
    posted_at bigint NOT NULL,
    sighting_id bigint NOT NULL
);
CREATE TABLE public.mark (
    platform character varying NOT NULL,
    space character varying NOT NULL,
    subject character varying NOT NULL,
    channel character varying NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE public.note (
    name character varying NOT NULL,
    value character varying NOT NULL
);
CREATE TABLE public.post (
    id bigint NOT NULL,
    channel_id bigint NOT NULL,
    message_id bigint NOT NULL,
    author_id character varying NOT NULL,
    author_name character varying NOT NULL,
    posted_at bigint NOT NULL,
    edited_at bigint,
    reply_to bigint,
    links_skipped integer NOT NULL,
    imported boolean NOT NULL,
    muted boolean NOT NULL,
    answer_id bigint,
    answer_reply_to bigint,
    answer_digest bigint,
    answers_sent integer NOT NULL,
    due_at bigint,
    revision integer NOT NULL
);
CREATE SEQUENCE public.post_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.post_id_seq OWNED BY public.post.id;
CREATE TABLE public.sighting (
    id bigint NOT NULL,
    post_id bigint NOT NULL,
    identity character varying NOT NULL,
    "position" integer NOT NULL,
    posted_url character varying NOT NULL,
    spoiler boolean NOT NULL,
    quoted boolean NOT NULL,
    preview_title character varying,
    visited boolean NOT NULL,
    resolved_url character varying,
    landing_url character varying,
    page_title character varying,
    site_wide boolean,
    anchor character varying,
    tidied boolean NOT NULL,
    posted_key bigint NOT NULL,
    address_key bigint NOT NULL,
    landing_key bigint,
    title_key bigint
);
CREATE SEQUENCE public.sighting_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sighting_id_seq OWNED BY public.sighting.id;
ALTER TABLE ONLY public.channel ALTER COLUMN id SET DEFAULT nextval('public.channel_id_seq'::regclass);
ALTER TABLE ONLY public.post ALTER COLUMN id SET DEFAULT nextval('public.post_id_seq'::regclass);
ALTER TABLE ONLY public.sighting ALTER COLUMN id SET DEFAULT nextval('public.sighting_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.channel VALUES (1, 'telegram', '-41', '-41', NULL, false, NULL, '{"window": "forever"}', NULL);
INSERT INTO public.channel VALUES (3, 'telegram', '7', '7', NULL, true, NULL, '{"window": "forever"}', NULL);
INSERT INTO public.channel VALUES (4, 'telegram', '-1000000000043', '-1000000000043', NULL, false, 'https://t.me/c/43/', '{"window": "forever"}', NULL);
INSERT INTO public.channel VALUES (5, 'telegram', '-1000000000043/5', '-1000000000043', '-1000000000043', false, 'https://t.me/c/43/5/', '{}', NULL);
INSERT INTO public.channel VALUES (6, 'telegram', 'platform', '', NULL, false, NULL, '{"earlier_modes": [[1740992400000, null]], "mode": "auto"}', NULL);
INSERT INTO public.channel VALUES (7, 'terminal', 'chat', 'chat', NULL, true, NULL, '{"window": "forever"}', NULL);
INSERT INTO public.channel VALUES (8, 'discord', 'server:100', '100', NULL, false, NULL, '{"window": "forever", "ignore": {"memes.example": true}}', NULL);
INSERT INTO public.channel VALUES (10, 'discord', '101', '100', NULL, false, 'https://discord.com/channels/100/101/', '{"ignore": {"ok.memes.example": false, "ads.example": true}}', NULL);
INSERT INTO public.channel VALUES (12, 'discord', '102', '100', '101', false, 'https://discord.com/channels/100/102/', '{"headlines": "off"}', NULL);
INSERT INTO public.channel VALUES (13, 'discord', '103', '100', NULL, false, 'https://discord.com/channels/100/103/', '{"window": "7d", "earlier_modes": [[1740992400000, null]], "mode": "always", "fetch": "off"}', NULL);
INSERT INTO public.channel VALUES (17, 'discord', '104', '100', NULL, false, 'https://discord.com/channels/100/104/', '{}', NULL);
INSERT INTO public.channel VALUES (18, 'discord', '201', '200', NULL, false, 'https://discord.com/channels/200/201/', '{}', 1740999600000);
INSERT INTO public.channel VALUES (16, 'discord', '105', '100', NULL, false, 'https://discord.com/channels/100/105/', '{"earlier_modes": [[1740992400000, null], [1741172400000, "off"]], "mode": "repeats"}', NULL);
INSERT INTO public.link VALUES ('b40ddf7d52037d59', 'https://news.example/basic', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('88716affdf46a0e1', 'https://news.example/before-upgrade', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('b5a90393b9cb8343', 'https://news.example/private', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('5c2bd0f7bb986f61', 'https://news.example/after-upgrade', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('c71e2ada25910e2a', 'https://news.example/topic', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('4f24aa9b550ec5f5', 'https://news.example/typed', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('6917135034a7fd24', 'https://news.example/kept', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('ab1a8822e6225f68', 'https://news.example/tides', true, 'Tides turn early in the harbour this year', 'Harbour News', 'The harbour master expects high water at noon.', 'https://news.example/tides.jpg');
INSERT INTO public.link VALUES ('c9097a8cb69469a7', 'https://wire.example/tides-early', true, 'Tides turn early in the harbour this year', NULL, NULL, NULL);
INSERT INTO public.link VALUES ('6671cc82b368f98e', 'https://news.example/p/81234', true, 'A new crane has landed on the eastern quay', NULL, NULL, NULL);
INSERT INTO public.link VALUES ('6ccecc592a4338f7', 'https://news.example/ending', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('10e152143a89b94e', 'https://news.example/quoted', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('83c3bddd3da24f19', 'https://news.example/by-a-bot', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('9fd68d4dcea46586', 'https://news.example/ferry', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('229564078404bfc9', 'https://news.example/edited', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('d3b545602164d093', 'https://news.example/many', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('4a53f973983cb018', 'https://news.example/old', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('2c084f78fb34d297', 'https://news.example/left', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('d69dafa8bc04b801', 'https://news.example/slow', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('f8cbf8061023a999', 'https://news.example/exported', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('8c94dd5bd94dc587', 'https://news.example/exported-before-upgrade', false, NULL, NULL, NULL, NULL);
INSERT INTO public.link VALUES ('2f3908f815e4682a', 'https://news.example/exported-after-upgrade', false, NULL, NULL, NULL, NULL);
INSERT INTO public.lookup VALUES (1, 7426572226129673745, 1740992400000, 1);
INSERT INTO public.lookup VALUES (3, 8378618671488699896, 1740992400000, 3);
INSERT INTO public.lookup VALUES (4, 2643570894488340291, 1740992400000, 2);
INSERT INTO public.lookup VALUES (4, 2643570894488340291, 1740992520000, 5);
INSERT INTO public.lookup VALUES (4, 2181215942561104876, 1740996120000, 6);
INSERT INTO public.lookup VALUES (5, 7571947711241562641, 1740996120000, 7);
INSERT INTO public.lookup VALUES (7, 6521826384888718162, 1740996120000, 8);
INSERT INTO public.lookup VALUES (10, -1581992868327458492, 1740992400000, 12);
INSERT INTO public.lookup VALUES (10, 7212449939782849835, 1740996000000, 15);
INSERT INTO public.lookup VALUES (10, -6985210684687161281, 1740996000000, 15);
INSERT INTO public.lookup VALUES (10, 1037560148022698671, 1740999600000, 16);
INSERT INTO public.lookup VALUES (10, -6985210684687161281, 1740999600000, 16);
INSERT INTO public.lookup VALUES (10, 7212449939782849835, 1740999600000, 16);
INSERT INTO public.lookup VALUES (10, -4578262571592978758, 1740999600000, 17);
INSERT INTO public.lookup VALUES (10, -6985210684687161281, 1740999600000, 17);
INSERT INTO public.lookup VALUES (10, 2252356691853167203, 1740999600000, 18);
INSERT INTO public.lookup VALUES (10, 3339659584041033473, 1740999600000, 18);
INSERT INTO public.lookup VALUES (10, -3715392094564399355, 1740999600000, 18);
INSERT INTO public.lookup VALUES (10, 8323097143738970097, 1740999600000, 19);
INSERT INTO public.lookup VALUES (10, 1600994637637439216, 1740999600000, 20);
INSERT INTO public.lookup VALUES (10, -1976236993647647400, 1740999600000, 21);
INSERT INTO public.lookup VALUES (12, -900929554088675587, 1740999600000, 22);
INSERT INTO public.lookup VALUES (12, -8714239841694715726, 1740999600000, 22);
INSERT INTO public.lookup VALUES (12, 101187214406298409, 1740999600000, 24);
INSERT INTO public.lookup VALUES (12, 2474124108426095676, 1740999600000, 25);
INSERT INTO public.lookup VALUES (13, -6840815980662042598, 1740999600000, 26);
INSERT INTO public.lookup VALUES (18, -172917911206700298, 1740999600000, 27);
INSERT INTO public.lookup VALUES (10, -2728346146775407102, 1741172400000, 29);
INSERT INTO public.lookup VALUES (12, -2728346146775407102, 1741172400000, 30);
INSERT INTO public.lookup VALUES (1, 3694090980380251946, 1740906000000, 31);
INSERT INTO public.lookup VALUES (4, 3521889629212865493, 1740906000000, 32);
INSERT INTO public.lookup VALUES (4, 1069095592652708810, 1740993000000, 33);
INSERT INTO public.mark VALUES ('telegram', '-41', 'post 11', '-41', 4611686018427387904);
INSERT INTO public.mark VALUES ('telegram', '-41', 'moment 1740992520000', '-41', 4611686018427387904);
INSERT INTO public.mark VALUES ('telegram', '-42', 'author id-fay', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'author id-fay', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'post 20', '101', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'author id-dev', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'author id-eva', '', 1740999600000);
INSERT INTO public.mark VALUES ('discord', '100', 'post 23 -4707811270861959667', '101', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'address -6227413873720925766', '101', 1740999600000);
INSERT INTO public.mark VALUES ('discord', '100', 'all', '104', 1740999600000);
INSERT INTO public.mark VALUES ('discord', '100', 'post 40', '101', 4611686018427387904);
INSERT INTO public.note VALUES ('keys', 'ed960cf358d1ad23/15a8511a8aae6ace');
INSERT INTO public.note VALUES ('discord own id', '999');
INSERT INTO public.note VALUES ('discord cursor', '41');
INSERT INTO public.post VALUES (1, 1, 10, 'id-ana', 'ana', 1740992400000, NULL, NULL, 0, false, false, 500, 10, -2760764858063657466, 1, NULL, 1);
INSERT INTO public.post VALUES (3, 3, 10, 'id-ana', 'ana', 1740992400000, NULL, NULL, 0, false, false, 502, 10, 290660154533709509, 1, NULL, 1);
INSERT INTO public.post VALUES (2, 4, -9999999990, 'id-ana', 'ana', 1740992400000, NULL, NULL, 0, false, true, NULL, 10, -6663006352660297548, 1, NULL, 2);
INSERT INTO public.post VALUES (5, 4, -9999999989, 'id-ben', 'ben', 1740992520000, NULL, NULL, 0, false, true, NULL, 10, 843653681701249740, 1, NULL, 2);
INSERT INTO public.post VALUES (6, 4, 10, 'id-cho', 'cho', 1740996120000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (7, 5, 12, 'id-cho', 'cho', 1740996120000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (8, 7, 1740996120000000, 'id-ana', 'ana', 1740996120000, NULL, NULL, 0, false, false, 600, 1740996120000000, -1802247300949340078, 1, NULL, 1);
INSERT INTO public.post VALUES (14, 10, 30, 'id-ana', 'ana', 1740996000000, NULL, NULL, 0, false, false, 700, 30, 6511679190889426326, 1, NULL, 1);
INSERT INTO public.post VALUES (15, 10, 31, 'id-ben', 'ben', 1740999600000, NULL, NULL, 0, false, false, 701, 31, 1216104419560782038, 1, NULL, 1);
INSERT INTO public.post VALUES (16, 10, 32, 'id-cho', 'cho', 1740999600000, NULL, NULL, 0, false, false, 702, 32, 8997053920776972494, 1, NULL, 1);
INSERT INTO public.post VALUES (17, 10, 33, 'id-ben', 'ben', 1740999600000, NULL, 30, 0, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (18, 10, 34, 'id-cho', 'cho', 1740999600000, NULL, NULL, 0, false, false, 703, 34, 809764508919948941, 1, NULL, 1);
INSERT INTO public.post VALUES (19, 10, 35, 'id-feed', 'feed', 1740999600000, NULL, NULL, 0, false, true, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (20, 12, 36, 'id-Аня', 'Аня', 1740999600000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (21, 12, 37, 'id-ben', 'ben', 1740999600000, 1740999600001, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 1);
INSERT INTO public.post VALUES (22, 12, 38, 'id-ben', 'ben', 1740999600000, NULL, NULL, 2, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (23, 13, 39, 'id-ana', 'ana', 1740999600000, NULL, NULL, 0, false, false, 704, 39, 1344365809631801548, 1, NULL, 1);
INSERT INTO public.post VALUES (24, 18, 1, 'id-ana', 'ana', 1740999600000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (12, 10, 23, 'id-ana', 'ana', 1740992400000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 1);
INSERT INTO public.post VALUES (26, 10, 41, 'id-ben', 'ben', 1741172400000, NULL, NULL, 0, false, false, 706, 41, -9187145821989542524, 1, 1741172400000, 1);
INSERT INTO public.post VALUES (27, 12, 42, 'id-ana', 'ana', 1741172400000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, 1741172400000, 0);
INSERT INTO public.post VALUES (25, 10, 40, '', '', 1741172400000, NULL, NULL, 0, false, false, 705, 40, NULL, 1, 1741172400000, 2);
INSERT INTO public.post VALUES (28, 1, -2000005001, '7', 'Аня', 1740906000000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (29, 4, -999994000, '7', 'Аня', 1740906000000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.post VALUES (30, 4, 3, '7', 'Аня', 1740993000000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.sighting VALUES (1, 1, 'b40ddf7d52037d59', 0, 'https://news.example/basic?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 7426572226129673745, 7426572226129673745, NULL, NULL);
INSERT INTO public.sighting VALUES (2, 2, '88716affdf46a0e1', 0, 'https://news.example/before-upgrade?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 2643570894488340291, 2643570894488340291, NULL, NULL);
INSERT INTO public.sighting VALUES (3, 3, 'b5a90393b9cb8343', 0, 'https://news.example/private', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 8378618671488699896, 8378618671488699896, NULL, NULL);
INSERT INTO public.sighting VALUES (26, 23, '4a53f973983cb018', 0, 'https://news.example/old', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -6840815980662042598, -6840815980662042598, NULL, NULL);
INSERT INTO public.sighting VALUES (5, 5, '88716affdf46a0e1', 0, 'https://news.example/before-upgrade', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2643570894488340291, 2643570894488340291, NULL, NULL);
INSERT INTO public.sighting VALUES (6, 6, '5c2bd0f7bb986f61', 0, 'https://news.example/after-upgrade', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2181215942561104876, 2181215942561104876, NULL, NULL);
INSERT INTO public.sighting VALUES (7, 7, 'c71e2ada25910e2a', 0, 'https://news.example/topic', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 7571947711241562641, 7571947711241562641, NULL, NULL);
INSERT INTO public.sighting VALUES (8, 8, '4f24aa9b550ec5f5', 0, 'https://news.example/typed', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 6521826384888718162, 6521826384888718162, NULL, NULL);
INSERT INTO public.sighting VALUES (12, 12, '6917135034a7fd24', 0, 'https://news.example/kept', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -1581992868327458492, -1581992868327458492, NULL, NULL);
INSERT INTO public.sighting VALUES (27, 24, '2c084f78fb34d297', 0, 'https://news.example/left', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -172917911206700298, -172917911206700298, NULL, NULL);
INSERT INTO public.sighting VALUES (17, 16, 'c9097a8cb69469a7', 0, 'https://wire.example/tides-early', false, false, NULL, true, NULL, NULL, 'Tides turn early in the harbour this year', false, NULL, false, -4578262571592978758, -4578262571592978758, NULL, -6985210684687161281);
INSERT INTO public.sighting VALUES (15, 14, 'ab1a8822e6225f68', 0, 'https://news.example/tides?utm_source=feed#noon', false, false, NULL, true, NULL, NULL, 'Tides turn early in the harbour this year', false, 'noon', true, 7212449939782849835, 7212449939782849835, NULL, -6985210684687161281);
INSERT INTO public.sighting VALUES (16, 15, 'ab1a8822e6225f68', 0, 'https://bit.ly/3tides', false, false, NULL, true, 'https://news.example/tides?utm_source=short', NULL, 'Tides turn early in the harbour this year', false, NULL, true, 1037560148022698671, 7212449939782849835, NULL, -6985210684687161281);
INSERT INTO public.sighting VALUES (18, 17, '6671cc82b368f98e', 0, 'https://news.example/p/81234', false, false, NULL, true, NULL, 'https://news.example/landed', 'A new crane has landed on the eastern quay', NULL, NULL, false, 2252356691853167203, 2252356691853167203, -3715392094564399355, 3339659584041033473);
INSERT INTO public.sighting VALUES (19, 18, '6ccecc592a4338f7', 0, 'https://news.example/ending?fbclid=1', true, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 8323097143738970097, 8323097143738970097, NULL, NULL);
INSERT INTO public.sighting VALUES (20, 18, '10e152143a89b94e', 1, 'https://news.example/quoted', false, true, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 1600994637637439216, 1600994637637439216, NULL, NULL);
INSERT INTO public.sighting VALUES (21, 19, '83c3bddd3da24f19', 0, 'https://news.example/by-a-bot', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -1976236993647647400, -1976236993647647400, NULL, NULL);
INSERT INTO public.sighting VALUES (22, 20, '9fd68d4dcea46586', 0, 'https://news.example/ferry', false, false, 'The night ferry gets a second deck', true, NULL, NULL, NULL, NULL, NULL, false, -900929554088675587, -900929554088675587, NULL, -8714239841694715726);
INSERT INTO public.sighting VALUES (24, 21, '229564078404bfc9', 0, 'https://news.example/edited', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 101187214406298409, 101187214406298409, NULL, NULL);
INSERT INTO public.sighting VALUES (25, 22, 'd3b545602164d093', 0, 'https://news.example/many', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2474124108426095676, 2474124108426095676, NULL, NULL);
INSERT INTO public.sighting VALUES (29, 26, 'd69dafa8bc04b801', 0, 'https://news.example/slow?fbclid=1', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, true, -2728346146775407102, -2728346146775407102, NULL, NULL);
INSERT INTO public.sighting VALUES (30, 27, 'd69dafa8bc04b801', 0, 'https://news.example/slow?fbclid=1', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, true, -2728346146775407102, -2728346146775407102, NULL, NULL);
INSERT INTO public.sighting VALUES (31, 28, 'f8cbf8061023a999', 0, 'https://news.example/exported', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 3694090980380251946, 3694090980380251946, NULL, NULL);
INSERT INTO public.sighting VALUES (32, 29, '8c94dd5bd94dc587', 0, 'https://news.example/exported-before-upgrade', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 3521889629212865493, 3521889629212865493, NULL, NULL);
INSERT INTO public.sighting VALUES (33, 30, '2f3908f815e4682a', 0, 'https://news.example/exported-after-upgrade', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 1069095592652708810, 1069095592652708810, NULL, NULL);
SELECT pg_catalog.setval('public.channel_id_seq', 19, true);
SELECT pg_catalog.setval('public.post_id_seq', 30, true);
SELECT pg_catalog.setval('public.sighting_id_seq', 33, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.channel
    ADD CONSTRAINT channel_name UNIQUE (platform, name);
ALTER TABLE ONLY public.channel
    ADD CONSTRAINT channel_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.link
    ADD CONSTRAINT link_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.lookup
    ADD CONSTRAINT lookup_pkey PRIMARY KEY (channel_id, key, posted_at, sighting_id);
ALTER TABLE ONLY public.mark
    ADD CONSTRAINT mark_pkey PRIMARY KEY (platform, space, subject, channel);
ALTER TABLE ONLY public.note
    ADD CONSTRAINT note_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.post
    ADD CONSTRAINT post_message UNIQUE (channel_id, message_id);
ALTER TABLE ONLY public.post
    ADD CONSTRAINT post_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sighting
    ADD CONSTRAINT sighting_pkey PRIMARY KEY (id);
CREATE INDEX channel_space ON public.channel USING btree (platform, space);
CREATE INDEX post_answer ON public.post USING btree (channel_id, answer_id) WHERE (answer_id IS NOT NULL);
CREATE INDEX post_due ON public.post USING btree (channel_id, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX post_time ON public.post USING btree (channel_id, posted_at);
CREATE INDEX sighting_link ON public.sighting USING btree (identity);
CREATE INDEX sighting_post ON public.sighting USING btree (post_id);
ALTER TABLE ONLY public.post
    ADD CONSTRAINT post_channel_id_fkey FOREIGN KEY (channel_id) REFERENCES public.channel(id);
ALTER TABLE ONLY public.sighting
    ADD CONSTRAINT sighting_identity_fkey FOREIGN KEY (identity) REFERENCES public.link(identity);
ALTER TABLE ONLY public.sighting
    ADD CONSTRAINT sighting_post_id_fkey FOREIGN KEY (post_id) REFERENCES public.post(id);

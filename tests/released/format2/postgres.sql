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
    removed_at bigint,
    title character varying,
    public_thread boolean NOT NULL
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
    url character varying NOT NULL
);
CREATE TABLE public.lookup (
    channel_id bigint NOT NULL,
    key bigint NOT NULL,
    seen_at bigint NOT NULL,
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
    message_id character varying,
    author_id character varying NOT NULL,
    author_name character varying NOT NULL,
    posted_at bigint NOT NULL,
    edited_at bigint,
    reply_to character varying,
    links_skipped integer NOT NULL,
    imported boolean NOT NULL,
    muted boolean NOT NULL,
    answer_id character varying,
    answer_reply_to character varying,
    answer_digest bigint,
    answers_sent integer NOT NULL,
    due_at bigint,
    revision integer NOT NULL,
    sequence bigint NOT NULL,
    permalink character varying,
    album character varying,
    repost_id character varying,
    answer_form character varying NOT NULL,
    cites_elsewhere boolean NOT NULL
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
    title_key bigint,
    declared_key bigint,
    declared_url character varying,
    seen_at bigint,
    item_id character varying,
    implied boolean NOT NULL,
    may_be_signature boolean NOT NULL,
    failed_visits integer NOT NULL,
    retry_at bigint,
    was_read boolean NOT NULL,
    site_name character varying,
    summary character varying,
    picture character varying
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
INSERT INTO public.alembic_version VALUES ('0002');
INSERT INTO public.channel VALUES (1, 'telegram', 'platform', '', NULL, false, NULL, '{"earlier_modes": [[1756717200000, null]], "mode": "auto"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (2, 'telegram', 'server:-41', '-41', NULL, false, NULL, '{"language": "en", "greeted": true}', NULL, NULL, false);
INSERT INTO public.channel VALUES (3, 'telegram', '-41', '-41', NULL, false, NULL, '{"window": "forever"}', NULL, 'Harbour', false);
INSERT INTO public.channel VALUES (5, 'telegram', '7', '7', NULL, true, NULL, '{"window": "forever"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (6, 'telegram', '-1000000000044', '-1000000000044', NULL, false, 'https://t.me/c/44/', '{"window": "forever"}', NULL, 'Flooded', false);
INSERT INTO public.channel VALUES (9, 'telegram', 'was:-42', '-1000000000043', '-1000000000043', false, NULL, '{"moved": true}', NULL, NULL, false);
INSERT INTO public.channel VALUES (11, 'telegram', 'server:-1000000000043', '-1000000000043', NULL, false, NULL, '{}', NULL, NULL, false);
INSERT INTO public.channel VALUES (8, 'telegram', '-1000000000043', '-1000000000043', NULL, false, 'https://t.me/c/43/', '{"window": "forever"}', NULL, 'Quay', false);
INSERT INTO public.channel VALUES (15, 'telegram', '-1000000000043/5', '-1000000000043', '-1000000000043', false, 'https://t.me/c/43/5/', '{}', NULL, NULL, false);
INSERT INTO public.channel VALUES (16, 'terminal', 'chat', 'chat', NULL, true, NULL, '{"window": "forever"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (17, 'matrix', 'platform', '', NULL, false, NULL, '{"earlier_modes": [[1756717200000, null]], "mode": "auto"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (42, 'discord', '101', '100', NULL, false, 'https://discord.com/channels/100/101/', '{"ignore": {"ok.memes.example": false, "ads.example": true}, "scope": "server"}', NULL, 'general', false);
INSERT INTO public.channel VALUES (45, 'discord', '102', '100', '101', false, 'https://discord.com/channels/100/102/', '{"headlines": "off"}', NULL, 'ferries', true);
INSERT INTO public.channel VALUES (20, 'matrix', '!behind:example.org', '!behind:example.org', NULL, false, NULL, '{"window": "forever", "notice": "react"}', NULL, 'Behind', false);
INSERT INTO public.channel VALUES (46, 'discord', '103', '100', NULL, false, 'https://discord.com/channels/100/103/', '{"notice": "react", "bots": "answer", "fetch": "off"}', NULL, 'news', false);
INSERT INTO public.channel VALUES (30, 'matrix', 'was:!second:example.org', '!third:example.org', '!third:example.org', false, NULL, '{"moved": true}', NULL, NULL, false);
INSERT INTO public.channel VALUES (24, 'matrix', 'was:!first:example.org', '!third:example.org', '!third:example.org', false, NULL, '{"moved": true}', NULL, NULL, false);
INSERT INTO public.channel VALUES (50, 'discord', '106', '100', NULL, false, 'https://discord.com/channels/100/106/', '{"original": "replace"}', NULL, 'tidy', false);
INSERT INTO public.channel VALUES (33, 'matrix', 'server:!third:example.org', '!third:example.org', NULL, false, NULL, '{"greeted": true}', NULL, NULL, false);
INSERT INTO public.channel VALUES (51, 'discord', '107', '100', NULL, false, 'https://discord.com/channels/100/107/', '{"original": "no-preview"}', NULL, 'previews', false);
INSERT INTO public.channel VALUES (52, 'discord', '77', '77', NULL, true, 'https://discord.com/channels/@me/77/', '{"window": "forever"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (29, 'matrix', '!third:example.org', '!third:example.org', NULL, false, NULL, '{"window": "forever", "original": "replace"}', NULL, 'Third', false);
INSERT INTO public.channel VALUES (38, 'discord', 'platform', '', NULL, false, NULL, '{"earlier_modes": [[1756717200000, null]], "mode": "auto"}', NULL, NULL, false);
INSERT INTO public.channel VALUES (54, 'discord', '201', '200', NULL, false, 'https://discord.com/channels/200/201/', '{}', 1756724460000, NULL, false);
INSERT INTO public.channel VALUES (55, 'discord', 'server:200', '200', NULL, false, NULL, '{}', 1756724460000, NULL, false);
INSERT INTO public.channel VALUES (39, 'discord', 'server:100', '100', NULL, false, NULL, '{"greeted": true, "window": "forever", "ignore": {"memes.example": true}}', NULL, NULL, false);
INSERT INTO public.channel VALUES (53, 'discord', '104', '100', NULL, false, 'https://discord.com/channels/100/104/', '{"language": "ru"}', NULL, 'wiped', false);
INSERT INTO public.channel VALUES (49, 'discord', '105', '100', NULL, false, 'https://discord.com/channels/100/105/', '{"earlier_modes": [[1756717200000, null], [1756897260000, "off"]], "mode": "repeats"}', NULL, 'silent', false);
INSERT INTO public.link VALUES ('b40ddf7d52037d59', 'https://news.example/basic');
INSERT INTO public.link VALUES ('88716affdf46a0e1', 'https://news.example/before-upgrade');
INSERT INTO public.link VALUES ('b5a90393b9cb8343', 'https://news.example/private');
INSERT INTO public.link VALUES ('321078ea3fffb209', 'https://news.example/before-the-flood');
INSERT INTO public.link VALUES ('5c2bd0f7bb986f61', 'https://news.example/after-upgrade');
INSERT INTO public.link VALUES ('7089b357173fd52d', 'https://news.example/album-1');
INSERT INTO public.link VALUES ('eaf46687c9b60070', 'https://news.example/album-2');
INSERT INTO public.link VALUES ('ca16c65184c65dab', 'https://t.me/harbournews/77');
INSERT INTO public.link VALUES ('4e7b4e07b0acc2e2', 'https://bit.ly/3sign');
INSERT INTO public.link VALUES ('4f24aa9b550ec5f5', 'https://news.example/typed');
INSERT INTO public.link VALUES ('8cefa8b5f9dff4af', 'https://news.example/number-id');
INSERT INTO public.link VALUES ('eb29e4bbb271c01b', 'https://news.example/text-id');
INSERT INTO public.link VALUES ('7218d05088e09878', 'https://news.example/zero-id');
INSERT INTO public.link VALUES ('4d52f2fc91776b1f', 'https://news.example/below-zero');
INSERT INTO public.link VALUES ('26ea680adb1578d0', 'https://news.example/text-below-zero');
INSERT INTO public.link VALUES ('b698b75caf1d41b4', 'https://news.example/no-id');
INSERT INTO public.link VALUES ('c6efed3076ef63ed', 'https://news.example/first-room');
INSERT INTO public.link VALUES ('5e66093d6515c919', 'https://news.example/second-room');
INSERT INTO public.link VALUES ('c163778611456bc9', 'https://news.example/reposted');
INSERT INTO public.link VALUES ('ea5dbf913357e718', 'https://news.example/behind');
INSERT INTO public.link VALUES ('6917135034a7fd24', 'https://news.example/kept');
INSERT INTO public.link VALUES ('ab1a8822e6225f68', 'https://news.example/tides');
INSERT INTO public.link VALUES ('42cd15fc2ee9707d', 'https://news.example/only-in-news');
INSERT INTO public.link VALUES ('9f0e16c719dda475', 'https://news.example/shared');
INSERT INTO public.link VALUES ('c9097a8cb69469a7', 'https://wire.example/tides-early');
INSERT INTO public.link VALUES ('6671cc82b368f98e', 'https://news.example/p/81234');
INSERT INTO public.link VALUES ('a6b49f4ca21b6363', 'https://news.example/declared?edition=late');
INSERT INTO public.link VALUES ('6ccecc592a4338f7', 'https://news.example/ending');
INSERT INTO public.link VALUES ('10e152143a89b94e', 'https://news.example/quoted');
INSERT INTO public.link VALUES ('83c3bddd3da24f19', 'https://news.example/by-a-bot');
INSERT INTO public.link VALUES ('9fd68d4dcea46586', 'https://news.example/ferry');
INSERT INTO public.link VALUES ('229564078404bfc9', 'https://news.example/edited');
INSERT INTO public.link VALUES ('d3b545602164d093', 'https://news.example/many');
INSERT INTO public.link VALUES ('cf8065db5a9d8a17', 'https://news.example/previewed');
INSERT INTO public.link VALUES ('b0c92455ff68fc6b', 'https://news.example/direct');
INSERT INTO public.link VALUES ('2c084f78fb34d297', 'https://news.example/left');
INSERT INTO public.link VALUES ('d44f69632d20eb80', 'https://news.example/down');
INSERT INTO public.link VALUES ('f6c264eed8bc0318', 'https://news.example/erased');
INSERT INTO public.link VALUES ('d69dafa8bc04b801', 'https://news.example/slow');
INSERT INTO public.link VALUES ('f8cbf8061023a999', 'https://news.example/exported');
INSERT INTO public.link VALUES ('8c94dd5bd94dc587', 'https://news.example/exported-before-upgrade');
INSERT INTO public.link VALUES ('2f3908f815e4682a', 'https://news.example/exported-after-upgrade');
INSERT INTO public.lookup VALUES (3, 7426572226129673745, 1756717200000, 1);
INSERT INTO public.lookup VALUES (5, 8378618671488699896, 1756717200000, 3);
INSERT INTO public.lookup VALUES (6, 429513573195150339, 1756717200000, 4);
INSERT INTO public.lookup VALUES (3, 7426572226129673745, 1756717320000, 6);
INSERT INTO public.lookup VALUES (8, 2643570894488340291, 1756717200000, 2);
INSERT INTO public.lookup VALUES (8, 2643570894488340291, 1756717320000, 7);
INSERT INTO public.lookup VALUES (8, 2181215942561104876, 1756720920000, 8);
INSERT INTO public.lookup VALUES (15, 8265668892956888832, 1756720920000, 9);
INSERT INTO public.lookup VALUES (15, 3251462039433257496, 1756720920000, 10);
INSERT INTO public.lookup VALUES (8, 6322661432668404611, 1756720920000, 14);
INSERT INTO public.lookup VALUES (8, -5043483727353739426, 1756720920000, 15);
INSERT INTO public.lookup VALUES (16, 6521826384888718162, 1756717200000, 16);
INSERT INTO public.lookup VALUES (16, 4980032402193789382, 1756630800000, 17);
INSERT INTO public.lookup VALUES (16, -401079831181567861, 1756630860000, 18);
INSERT INTO public.lookup VALUES (16, -5432178515968781349, 1756630920000, 19);
INSERT INTO public.lookup VALUES (16, -6397226815382983380, 1756630980000, 20);
INSERT INTO public.lookup VALUES (16, -6283988936644057487, 1756631040000, 21);
INSERT INTO public.lookup VALUES (16, -7712352041937027469, 1756631100000, 22);
INSERT INTO public.lookup VALUES (29, -1756100120137398058, 1756717200000, 25);
INSERT INTO public.lookup VALUES (29, -2063029855963664804, 1756720800000, 27);
INSERT INTO public.lookup VALUES (29, -2063029855963664804, 1756724400000, 28);
INSERT INTO public.lookup VALUES (29, 4346444928671247516, 1756724400000, 29);
INSERT INTO public.lookup VALUES (20, 7986904452032055216, 1756724400000, 30);
INSERT INTO public.lookup VALUES (20, 7986904452032055216, 1756728000000, 31);
INSERT INTO public.lookup VALUES (42, -1581992868327458492, 1756717200000, 35);
INSERT INTO public.lookup VALUES (42, 7212449939782849835, 1756720800000, 38);
INSERT INTO public.lookup VALUES (42, -6985210684687161281, 1756720800000, 38);
INSERT INTO public.lookup VALUES (46, 7654075808679795365, 1756720800000, 39);
INSERT INTO public.lookup VALUES (46, -2952343767126015246, 1756720800000, 40);
INSERT INTO public.lookup VALUES (42, 1037560148022698671, 1756724400000, 41);
INSERT INTO public.lookup VALUES (42, -6985210684687161281, 1756724400000, 41);
INSERT INTO public.lookup VALUES (42, 7212449939782849835, 1756724400000, 41);
INSERT INTO public.lookup VALUES (42, -4578262571592978758, 1756724400000, 42);
INSERT INTO public.lookup VALUES (42, -6985210684687161281, 1756724400000, 42);
INSERT INTO public.lookup VALUES (42, 2252356691853167203, 1756724400000, 43);
INSERT INTO public.lookup VALUES (42, -2310052525642946283, 1756724400000, 44);
INSERT INTO public.lookup VALUES (42, 3339659584041033473, 1756724400000, 43);
INSERT INTO public.lookup VALUES (42, -3715392094564399355, 1756724400000, 43);
INSERT INTO public.lookup VALUES (42, -6055465144016091042, 1756724400000, 44);
INSERT INTO public.lookup VALUES (42, 7134665289625828098, 1756724400000, 44);
INSERT INTO public.lookup VALUES (42, 8323097143738970097, 1756724400000, 45);
INSERT INTO public.lookup VALUES (42, 1600994637637439216, 1756724400000, 46);
INSERT INTO public.lookup VALUES (42, -1976236993647647400, 1756724400000, 47);
INSERT INTO public.lookup VALUES (45, -900929554088675587, 1756724400000, 48);
INSERT INTO public.lookup VALUES (45, -8714239841694715726, 1756724400000, 48);
INSERT INTO public.lookup VALUES (45, 101187214406298409, 1756724460000, 50);
INSERT INTO public.lookup VALUES (45, 2474124108426095676, 1756724460000, 51);
INSERT INTO public.lookup VALUES (42, -2952343767126015246, 1756724460000, 52);
INSERT INTO public.lookup VALUES (46, -2952343767126015246, 1756724460000, 53);
INSERT INTO public.lookup VALUES (50, 4346444928671247516, 1756724460000, 54);
INSERT INTO public.lookup VALUES (51, 5610040792374538163, 1756724460000, 55);
INSERT INTO public.lookup VALUES (52, -2775909748159430027, 1756724460000, 56);
INSERT INTO public.lookup VALUES (54, -172917911206700298, 1756724460000, 57);
INSERT INTO public.lookup VALUES (42, 323155694777842419, 1756897260000, 58);
INSERT INTO public.lookup VALUES (42, 4419852259267407971, 1756897260000, 60);
INSERT INTO public.lookup VALUES (42, -2728346146775407102, 1756897260000, 61);
INSERT INTO public.lookup VALUES (45, -2728346146775407102, 1756897260000, 62);
INSERT INTO public.lookup VALUES (3, 3694090980380251946, 1756630800000, 63);
INSERT INTO public.lookup VALUES (8, 3521889629212865493, 1756630800000, 64);
INSERT INTO public.lookup VALUES (8, 1069095592652708810, 1756717800000, 65);
INSERT INTO public.mark VALUES ('telegram', '-41', 'moment 1756717320000', '-41', 1756717380000);
INSERT INTO public.mark VALUES ('telegram', '-41', 'post 11', '-41', 1756717380000);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'author id-fay', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'post 21', '-1000000000043/5', 1756720980000);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'post of album 2468', '-1000000000043/5', 1756720980000);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'post 20', '-1000000000043/5', 1756720980000);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'post of album 1357 382178963490118251', '-1000000000043/5', 1756720980000);
INSERT INTO public.mark VALUES ('telegram', '-1000000000043', 'address -3623411963624492237', '-1000000000043/5', 1756720920000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'post -7 351810600643747636', 'chat', 1756631220000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'post -7', 'chat', 1756631220000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'moment 1756631160000', 'chat', 1756631220000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'address 8516466508107684467', 'chat', 1756717200000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'moment 1756631220000 -2571307596265176529', 'chat', 1756631280000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'moment 1756631220000', 'chat', 1756631280000);
INSERT INTO public.mark VALUES ('terminal', 'chat', 'address 4727578814022534018', 'chat', 1756717200000);
INSERT INTO public.mark VALUES ('matrix', '!behind:example.org', 'post $redacted', '!behind:example.org', 1756717260000);
INSERT INTO public.mark VALUES ('matrix', '!behind:example.org', 'moment 1756717200000', '!behind:example.org', 1756717260000);
INSERT INTO public.mark VALUES ('matrix', '!third:example.org', 'author id-fay', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'post 20', '101', 1756717260000);
INSERT INTO public.mark VALUES ('discord', '100', 'author id-dev', '', 4611686018427387904);
INSERT INTO public.mark VALUES ('discord', '100', 'author id-eva', '', 1756724460000);
INSERT INTO public.mark VALUES ('discord', '100', 'post 23 -4707811270861959667', '101', 1756717260000);
INSERT INTO public.mark VALUES ('discord', '100', 'address -6227413873720925766', '101', 1756724460000);
INSERT INTO public.mark VALUES ('discord', '100', 'all', '104', 1756724460000);
INSERT INTO public.mark VALUES ('discord', '100', 'post 40', '101', 1756897320000);
INSERT INTO public.note VALUES ('keys', '90b64af642f98246/fa0068a3a521ef48');
INSERT INTO public.note VALUES ('telegram own id', '4242');
INSERT INTO public.note VALUES ('telegram menus', '1f584ab93249bc7cf7a4707f7b52b2ebd1d7ada44815ab5781ed750cf1210a02');
INSERT INTO public.note VALUES ('telegram backlog', '{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":2,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-2"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":3,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-3"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":4,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-4"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":5,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-5"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":6,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-6"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":7,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-7"}]}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":8,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-8","spoiler":true,"quoted":true,"preview_title":"A wave over the pier","preview_site":"Harbour News","hidden":true},{"url":"https://t.me/harbournews/78","implied":true}],"reply_to":2,"forwarded":true}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":9,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-9"}],"previews":[{"url":"https://news.example/flood-9","title":"The pier is closed until further notice","site":"Harbour News"}],"album":"97531"}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":10,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-10"}],"automated":true,"broadcast":true}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":3,"author":{"id":"id-ana","name":"ana"},"posted_at":1756720920000,"links":[{"url":"https://news.example/flood-3-edited"}],"edited_at":1756720921000}
{"request":{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"author":{"id":"id-eva","name":"eva"},"command":"forget","argument":"me always","at":1756720921000,"language":"en"},"message_id":11}
{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"message_id":12,"author":{"id":"id-eva","name":"eva"},"posted_at":1756720922000,"links":[{"url":"https://news.example/flood-12"}]}
{"request":{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"author":{"id":"id-ana","name":"ana"},"command":"forget","argument":"","at":1756720922000,"reply_to":4,"links":[{"url":"https://news.example/flood-4"}]},"message_id":13,"spoiler":true}
{"request":{"channel":{"platform":"telegram","id":"-1000000000044","space":"-1000000000044","jump_prefix":"https://t.me/c/44/","title":"Flooded"},"author":{"id":"id-ana","name":"ana"},"command":"stories","argument":"forever","at":1756720922000,"pressed":true},"message_id":500,"press_id":"8642"}');
INSERT INTO public.note VALUES ('matrix own id', '@dejalink:example.org');
INSERT INTO public.note VALUES ('matrix locked messages of @dejalink:example.org', '{"rooms":{"!third:example.org":{"$locked1":["SessionOne",1756728000000],"$locked2":["SessionOne",1756728000000]},"!behind:example.org":{"$locked3":["SessionTwo",1756728000000]}}}');
INSERT INTO public.note VALUES ('matrix position of @dejalink:example.org', '{"synced":["s90_4_0_1_1_1_1_7_0_1",1756728000000,true],"behind":{"!behind:example.org":["s72_4_0_1_1_1_1_7_0_1",1756727940000,true],"!joining:example.org":["t5-80_4_0_1_1_1_1_7_0_1",1756727999000,false]}}');
INSERT INTO public.note VALUES ('discord own id', '999');
INSERT INTO public.note VALUES ('discord discord.heard.0', '[1756897260000, {"100": 1756895460000, "77": 1756897200000}]');
INSERT INTO public.note VALUES ('discord discord.heard.1', '[1756897261000, {"4194304": 1756895461000}]');
INSERT INTO public.note VALUES ('discord discord.identifies.0', '1756897481538');
INSERT INTO public.note VALUES ('discord discord.identifies.1', '1756897481538');
INSERT INTO public.note VALUES ('discord discord.access.0', '{"100": "b63ce58aae12"}');
INSERT INTO public.post VALUES (1, 3, '10', 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, false, '500', '10', -3726935543130873790, 1, NULL, 1, 10, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (3, 5, '10', 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, false, '502', '10', 8367765287204930948, 1, NULL, 1, 10, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (4, 6, '1', 'id-eva', 'eva', 1756717200000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 1, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (6, 3, '13', 'id-cho', 'cho', 1756717320000, NULL, NULL, 0, false, false, '503', '10', 2325546898289176108, 1, NULL, 1, 13, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (2, 8, NULL, 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, true, NULL, '10', 3641029589040268142, 1, NULL, 2, 10, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (7, 8, NULL, 'id-ben', 'ben', 1756717320000, NULL, NULL, 0, false, true, NULL, '10', -5992001178967800498, 1, NULL, 2, 11, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (8, 8, '10', 'id-cho', 'cho', 1756720920000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 10, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (24, 29, ':$three', 'id-cho', 'cho', 1756724400000, NULL, NULL, 0, false, false, ':$bot801', ':$three', 6229406303148209917, 1, NULL, 1, 1756724400000000, 'https://matrix.to/#/!third:example.org/%24three?via=example.org', NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (11, 8, '16', 'id-ben', 'ben', 1756720920000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 16, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (9, 15, '14', 'id-cho', 'cho', 1756720920000, NULL, NULL, 0, false, false, '505', '14', -7987206718463737853, 1, NULL, 3, 14, NULL, '1357', NULL, 'reply', false);
INSERT INTO public.post VALUES (12, 16, '1756717200000000', 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, false, '600', '1756717200000000', -2058190243258746746, 1, NULL, 1, 1756717200000000, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (13, 16, '12', 'id-ben', 'ben', 1756630800000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 12, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (14, 16, ':12', 'id-ben', 'ben', 1756630860000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 1756717200000000, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (15, 16, '0', 'id-ben', 'ben', 1756630920000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 0, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (16, 16, '-5', 'id-ben', 'ben', 1756630980000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, -5, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (17, 16, ':-6', 'id-ben', 'ben', 1756631040000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 1756717200000000, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (18, 16, NULL, 'id-ben', 'ben', 1756631100000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 1756717200000000, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (21, 29, NULL, 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, true, NULL, ':$one', -2278157718211611190, 1, NULL, 3, 1756717200000000, 'https://matrix.to/#/!first:example.org/%24one?via=example.org', NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (23, 29, NULL, 'id-ben', 'ben', 1756720800000, NULL, NULL, 0, false, true, NULL, NULL, NULL, 0, NULL, 1, 1756720800000000, 'https://matrix.to/#/!second:example.org/%24two?via=example.org', NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (25, 29, ':$four', 'id-ana', 'ana', 1756724400000, NULL, ':$three', 0, false, false, NULL, NULL, NULL, 0, NULL, 1, 1756724400000000, 'https://matrix.to/#/!third:example.org/%24four?via=example.org', NULL, ':$bot802', 'reply', false);
INSERT INTO public.post VALUES (26, 20, ':$five', 'id-ana', 'ana', 1756724400000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 1756724400000000, 'https://matrix.to/#/!behind:example.org/%24five?via=example.org', NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (27, 20, ':$six', 'id-ben', 'ben', 1756728000000, NULL, NULL, 0, false, false, ':$bot803', ':$six', -5688322149459153080, 1, NULL, 1, 1756728000000000, 'https://matrix.to/#/!behind:example.org/%24six?via=example.org', NULL, NULL, 'reaction', false);
INSERT INTO public.post VALUES (33, 42, '30', 'id-ana', 'ana', 1756720800000, NULL, NULL, 0, false, false, '700', '30', 887604656286711430, 1, NULL, 1, 30, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (34, 46, '50', 'id-cho', 'cho', 1756720800000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 50, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (35, 42, '31', 'id-ben', 'ben', 1756724400000, NULL, NULL, 0, false, false, '701', '31', -2316343215563601490, 1, NULL, 1, 31, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (36, 42, '32', 'id-cho', 'cho', 1756724400000, NULL, NULL, 0, false, false, '702', '32', -8058691941690558099, 1, NULL, 1, 32, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (37, 42, '33', 'id-ben', 'ben', 1756724400000, NULL, '30', 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 33, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (38, 42, '34', 'id-cho', 'cho', 1756724400000, NULL, NULL, 0, false, false, '703', '34', -179110327986817129, 1, NULL, 1, 34, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (39, 42, '35', 'id-feed', 'feed', 1756724400000, NULL, NULL, 0, false, true, NULL, NULL, NULL, 0, NULL, 0, 35, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (40, 45, '36', 'id-Аня', 'Аня', 1756724400000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 36, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (41, 45, '37', 'id-ben', 'ben', 1756724400000, 1756724460000, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 1, 37, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (42, 45, '38', 'id-ben', 'ben', 1756724460000, NULL, NULL, 2, false, false, NULL, NULL, NULL, 0, NULL, 0, 38, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (43, 42, '1412000000000000039', 'id-ben', 'ben', 1756724460000, NULL, NULL, 0, false, false, '704', '1412000000000000039', -4548749170986167003, 1, NULL, 1, 1412000000000000039, NULL, NULL, NULL, 'reply', true);
INSERT INTO public.post VALUES (44, 46, '51', 'id-ana', 'ana', 1756724460000, NULL, NULL, 0, false, false, '51', '51', -4548749170986167003, 1, NULL, 1, 51, NULL, NULL, NULL, 'reaction', false);
INSERT INTO public.post VALUES (45, 50, '60', 'id-ana', 'ana', 1756724460000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 1, 60, NULL, NULL, '705', 'reply', false);
INSERT INTO public.post VALUES (46, 51, '61', 'id-ana', 'ana', 1756724460000, NULL, NULL, 0, false, false, '706', '61', 4508512061647395442, 1, NULL, 1, 61, NULL, NULL, NULL, 'preview', false);
INSERT INTO public.post VALUES (47, 52, '62', 'id-ana', 'ana', 1756724460000, NULL, NULL, 0, false, false, '707', '62', -4985060968541353918, 1, NULL, 1, 62, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (48, 54, '1', 'id-ana', 'ana', 1756724460000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 1, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (31, 42, '23', 'id-ana', 'ana', 1756717200000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 1, 23, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (49, 42, '39', 'id-ana', 'ana', 1756897260000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, NULL, 0, 39, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (52, 42, '41', 'id-ben', 'ben', 1756897260000, NULL, NULL, 0, false, false, '710', '41', 3466267411023514601, 1, 1756897260000, 1, 41, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (53, 45, '42', 'id-ana', 'ana', 1756897260000, NULL, NULL, 0, false, false, NULL, NULL, NULL, 0, 1756897260000, 0, 42, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (51, 42, '43', 'id-ben', 'ben', 1756897260000, NULL, NULL, 0, false, false, '709', '43', -2839034784437563827, 1, 1756897260000, 2, 43, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (50, 42, '40', '', '', 1756897260000, NULL, NULL, 0, false, false, '708', '40', NULL, 1, 1756897260000, 2, 40, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (54, 3, NULL, '7', 'Аня', 1756630800000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 5001, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (55, 8, NULL, '7', 'Аня', 1756630800000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, -999994000, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.post VALUES (56, 8, '3', '7', 'Аня', 1756717800000, NULL, NULL, 0, true, true, NULL, NULL, NULL, 0, NULL, 0, 3, NULL, NULL, NULL, 'reply', false);
INSERT INTO public.sighting VALUES (1, 1, 'b40ddf7d52037d59', 0, 'https://news.example/basic?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 7426572226129673745, 7426572226129673745, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (2, 2, '88716affdf46a0e1', 0, 'https://news.example/before-upgrade?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 2643570894488340291, 2643570894488340291, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (3, 3, 'b5a90393b9cb8343', 0, 'https://news.example/private', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 8378618671488699896, 8378618671488699896, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (4, 4, '321078ea3fffb209', 0, 'https://news.example/before-the-flood', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 429513573195150339, 429513573195150339, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (6, 6, 'b40ddf7d52037d59', 0, 'https://news.example/basic', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 7426572226129673745, 7426572226129673745, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (7, 7, '88716affdf46a0e1', 0, 'https://news.example/before-upgrade', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2643570894488340291, 2643570894488340291, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (8, 8, '5c2bd0f7bb986f61', 0, 'https://news.example/after-upgrade', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2181215942561104876, 2181215942561104876, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (9, 9, '7089b357173fd52d', 0, 'https://news.example/album-1?fbclid=1', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 8265668892956888832, 8265668892956888832, NULL, NULL, NULL, NULL, NULL, '14', false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (10, 9, 'eaf46687c9b60070', 1, 'https://news.example/album-2', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 3251462039433257496, 3251462039433257496, NULL, NULL, NULL, NULL, NULL, '15', false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (30, 26, 'ea5dbf913357e718', 0, 'https://news.example/behind', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 7986904452032055216, 7986904452032055216, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (31, 27, 'ea5dbf913357e718', 0, 'https://news.example/behind', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 7986904452032055216, 7986904452032055216, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (14, 11, 'ca16c65184c65dab', 0, 'https://t.me/harbournews/77', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 6322661432668404611, 6322661432668404611, NULL, NULL, NULL, NULL, NULL, NULL, true, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (15, 11, '4e7b4e07b0acc2e2', 1, 'https://bit.ly/3sign', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -5043483727353739426, -5043483727353739426, NULL, NULL, NULL, NULL, NULL, NULL, false, true, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (16, 12, '4f24aa9b550ec5f5', 0, 'https://news.example/typed', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 6521826384888718162, 6521826384888718162, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (17, 13, '8cefa8b5f9dff4af', 0, 'https://news.example/number-id', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 4980032402193789382, 4980032402193789382, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (18, 14, 'eb29e4bbb271c01b', 0, 'https://news.example/text-id', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -401079831181567861, -401079831181567861, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (19, 15, '7218d05088e09878', 0, 'https://news.example/zero-id', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -5432178515968781349, -5432178515968781349, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (20, 16, '4d52f2fc91776b1f', 0, 'https://news.example/below-zero', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -6397226815382983380, -6397226815382983380, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (21, 17, '26ea680adb1578d0', 0, 'https://news.example/text-below-zero', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -6283988936644057487, -6283988936644057487, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (22, 18, 'b698b75caf1d41b4', 0, 'https://news.example/no-id', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -7712352041937027469, -7712352041937027469, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (25, 21, 'c6efed3076ef63ed', 0, 'https://news.example/first-room?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, -1756100120137398058, -1756100120137398058, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (27, 23, '5e66093d6515c919', 0, 'https://news.example/second-room', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -2063029855963664804, -2063029855963664804, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (28, 24, '5e66093d6515c919', 0, 'https://news.example/second-room', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -2063029855963664804, -2063029855963664804, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (29, 25, 'c163778611456bc9', 0, 'https://news.example/reposted?fbclid=1', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 4346444928671247516, 4346444928671247516, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (58, 49, 'd44f69632d20eb80', 0, 'https://news.example/down', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 323155694777842419, 323155694777842419, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 1, 1756897320000, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (35, 31, '6917135034a7fd24', 0, 'https://news.example/kept', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -1581992868327458492, -1581992868327458492, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (45, 38, '6ccecc592a4338f7', 0, 'https://news.example/ending?fbclid=1', true, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 8323097143738970097, 8323097143738970097, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (39, 34, '42cd15fc2ee9707d', 0, 'https://news.example/only-in-news', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 7654075808679795365, 7654075808679795365, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (40, 34, '9f0e16c719dda475', 1, 'https://news.example/shared', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -2952343767126015246, -2952343767126015246, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (38, 33, 'ab1a8822e6225f68', 0, 'https://news.example/tides?utm_source=feed#noon', false, false, NULL, true, NULL, NULL, 'Tides turn early in the harbour this year', false, 'noon', true, 7212449939782849835, 7212449939782849835, NULL, -6985210684687161281, NULL, NULL, NULL, NULL, false, false, 0, NULL, true, 'Harbour News', 'The harbour master expects high water at noon.', 'https://news.example/tides.jpg');
INSERT INTO public.sighting VALUES (42, 36, 'c9097a8cb69469a7', 0, 'https://wire.example/tides-early', false, false, NULL, true, NULL, NULL, 'Tides turn early in the harbour this year', false, NULL, false, -4578262571592978758, -4578262571592978758, NULL, -6985210684687161281, NULL, NULL, NULL, NULL, false, false, 0, NULL, true, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (41, 35, 'ab1a8822e6225f68', 0, 'https://bit.ly/3tides', false, false, NULL, true, 'https://news.example/tides?utm_source=short', NULL, 'Tides turn early in the harbour this year', false, NULL, true, 1037560148022698671, 7212449939782849835, NULL, -6985210684687161281, NULL, NULL, NULL, NULL, false, false, 0, NULL, true, 'Harbour News', 'The harbour master expects high water at noon.', 'https://news.example/tides.jpg');
INSERT INTO public.sighting VALUES (43, 37, '6671cc82b368f98e', 0, 'https://news.example/p/81234', false, false, NULL, true, NULL, 'https://news.example/landed', 'A new crane has landed on the eastern quay', NULL, NULL, false, 2252356691853167203, 2252356691853167203, -3715392094564399355, 3339659584041033473, NULL, NULL, NULL, NULL, false, false, 0, NULL, true, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (44, 37, 'a6b49f4ca21b6363', 1, 'https://news.example/declared?edition=late', false, false, NULL, true, NULL, NULL, 'The lighthouse gets a new lamp after forty years', NULL, NULL, false, -2310052525642946283, -2310052525642946283, NULL, -6055465144016091042, 7134665289625828098, 'https://news.example/declared', NULL, NULL, false, false, 0, NULL, true, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (46, 38, '10e152143a89b94e', 1, 'https://news.example/quoted', false, true, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 1600994637637439216, 1600994637637439216, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (47, 39, '83c3bddd3da24f19', 0, 'https://news.example/by-a-bot', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -1976236993647647400, -1976236993647647400, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (48, 40, '9fd68d4dcea46586', 0, 'https://news.example/ferry', false, false, 'The night ferry gets a second deck', true, NULL, NULL, NULL, NULL, NULL, false, -900929554088675587, -900929554088675587, NULL, -8714239841694715726, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (50, 41, '229564078404bfc9', 0, 'https://news.example/edited', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 101187214406298409, 101187214406298409, NULL, NULL, NULL, NULL, 1756724460000, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (51, 42, 'd3b545602164d093', 0, 'https://news.example/many', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, 2474124108426095676, 2474124108426095676, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (52, 43, '9f0e16c719dda475', 0, 'https://news.example/shared', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -2952343767126015246, -2952343767126015246, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (53, 44, '9f0e16c719dda475', 0, 'https://news.example/shared', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, -2952343767126015246, -2952343767126015246, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (54, 45, 'c163778611456bc9', 0, 'https://news.example/reposted?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 4346444928671247516, 4346444928671247516, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (55, 46, 'cf8065db5a9d8a17', 0, 'https://news.example/previewed?utm_source=x', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 5610040792374538163, 5610040792374538163, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (56, 47, 'b0c92455ff68fc6b', 0, 'https://news.example/direct', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -2775909748159430027, -2775909748159430027, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (57, 48, '2c084f78fb34d297', 0, 'https://news.example/left', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, false, -172917911206700298, -172917911206700298, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (60, 51, 'f6c264eed8bc0318', 0, 'https://news.example/erased?fbclid=2', false, false, NULL, true, NULL, NULL, NULL, NULL, NULL, true, 4419852259267407971, 4419852259267407971, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (61, 52, 'd69dafa8bc04b801', 0, 'https://news.example/slow?fbclid=1', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, true, -2728346146775407102, -2728346146775407102, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (62, 53, 'd69dafa8bc04b801', 0, 'https://news.example/slow?fbclid=1', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, true, -2728346146775407102, -2728346146775407102, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (63, 54, 'f8cbf8061023a999', 0, 'https://news.example/exported', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 3694090980380251946, 3694090980380251946, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (64, 55, '8c94dd5bd94dc587', 0, 'https://news.example/exported-before-upgrade', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 3521889629212865493, 3521889629212865493, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
INSERT INTO public.sighting VALUES (65, 56, '2f3908f815e4682a', 0, 'https://news.example/exported-after-upgrade', false, false, NULL, false, NULL, NULL, NULL, NULL, NULL, false, 1069095592652708810, 1069095592652708810, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL, false, NULL, NULL, NULL);
SELECT pg_catalog.setval('public.channel_id_seq', 59, true);
SELECT pg_catalog.setval('public.post_id_seq', 56, true);
SELECT pg_catalog.setval('public.sighting_id_seq', 65, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.channel
    ADD CONSTRAINT channel_name UNIQUE (platform, name);
ALTER TABLE ONLY public.channel
    ADD CONSTRAINT channel_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.link
    ADD CONSTRAINT link_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.lookup
    ADD CONSTRAINT lookup_pkey PRIMARY KEY (channel_id, key, seen_at, sighting_id);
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
CREATE INDEX post_album ON public.post USING btree (channel_id, album) WHERE (album IS NOT NULL);
CREATE INDEX post_answer ON public.post USING btree (channel_id, answer_id) WHERE (answer_id IS NOT NULL);
CREATE INDEX post_author ON public.post USING btree (channel_id, author_id, posted_at);
CREATE INDEX post_cites ON public.post USING btree (channel_id) WHERE cites_elsewhere;
CREATE INDEX post_due ON public.post USING btree (channel_id, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX post_repost ON public.post USING btree (channel_id, repost_id) WHERE (repost_id IS NOT NULL);
CREATE INDEX post_time ON public.post USING btree (channel_id, posted_at);
CREATE INDEX sighting_item ON public.sighting USING btree (item_id) WHERE (item_id IS NOT NULL);
CREATE INDEX sighting_link ON public.sighting USING btree (identity);
CREATE INDEX sighting_post ON public.sighting USING btree (post_id);
CREATE INDEX sighting_retry ON public.sighting USING btree (retry_at) WHERE (retry_at IS NOT NULL);
ALTER TABLE ONLY public.post
    ADD CONSTRAINT post_channel_id_fkey FOREIGN KEY (channel_id) REFERENCES public.channel(id);
ALTER TABLE ONLY public.sighting
    ADD CONSTRAINT sighting_identity_fkey FOREIGN KEY (identity) REFERENCES public.link(identity);
ALTER TABLE ONLY public.sighting
    ADD CONSTRAINT sighting_post_id_fkey FOREIGN KEY (post_id) REFERENCES public.post(id);

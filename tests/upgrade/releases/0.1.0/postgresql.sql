CREATE TABLE public.alerted (
    source text NOT NULL,
    destination text NOT NULL,
    told timestamp without time zone NOT NULL
);
CREATE TABLE public.cached_reply (
    key text NOT NULL,
    etag text,
    modified text,
    content_type text NOT NULL,
    body bytea NOT NULL,
    fetched timestamp without time zone NOT NULL
);
CREATE TABLE public.company (
    file_name text NOT NULL,
    source text NOT NULL,
    native_id text,
    name_key text,
    fields text NOT NULL
);
CREATE TABLE public.destination_state (
    name text NOT NULL,
    covered timestamp without time zone NOT NULL,
    covered_before timestamp without time zone NOT NULL,
    watched timestamp without time zone,
    watched_item bigint,
    recent text NOT NULL,
    limited_until timestamp without time zone,
    failures integer NOT NULL,
    retry_at timestamp without time zone,
    error text,
    last_sent timestamp without time zone
);
CREATE TABLE public.edition (
    day text NOT NULL,
    made timestamp without time zone NOT NULL,
    failures text NOT NULL,
    stories integer,
    headline text,
    finished boolean NOT NULL
);
CREATE TABLE public.item (
    id bigint NOT NULL,
    source text NOT NULL,
    native_id text NOT NULL,
    story text NOT NULL,
    link text NOT NULL,
    title text NOT NULL,
    url text NOT NULL,
    summary text,
    author text,
    score bigint,
    comments bigint,
    published timestamp without time zone,
    discussion text,
    extra text,
    category text NOT NULL,
    "position" integer,
    first_seen timestamp without time zone NOT NULL,
    last_seen timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.item_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.item_id_seq OWNED BY public.item.id;
CREATE TABLE public.job (
    id bigint NOT NULL,
    file_name text NOT NULL,
    source text NOT NULL,
    link text NOT NULL,
    likeness text NOT NULL,
    company text,
    fields text NOT NULL,
    keywords text NOT NULL,
    title text NOT NULL,
    company_name text,
    city text,
    description text,
    status text NOT NULL,
    monthly_top double precision,
    first_seen timestamp without time zone NOT NULL,
    last_seen timestamp without time zone NOT NULL,
    done timestamp without time zone,
    closed timestamp without time zone
);
CREATE TABLE public.job_closure (
    source text NOT NULL,
    suffix text NOT NULL,
    job text NOT NULL,
    url text NOT NULL,
    closed timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.job_id_seq OWNED BY public.job.id;
CREATE TABLE public.job_record (
    file_name text NOT NULL,
    source text NOT NULL,
    channel bigint NOT NULL,
    kind text NOT NULL,
    after text,
    content text NOT NULL,
    stamp bigint NOT NULL,
    state text NOT NULL,
    tries integer NOT NULL,
    offered timestamp without time zone,
    tried timestamp without time zone,
    next_try timestamp without time zone,
    settled timestamp without time zone,
    reason text,
    reply text,
    remote_id text
);
CREATE TABLE public.job_search (
    source text NOT NULL,
    key text NOT NULL,
    search text NOT NULL,
    state text NOT NULL,
    route integer NOT NULL,
    place text NOT NULL,
    since timestamp without time zone,
    updated timestamp without time zone NOT NULL
);
CREATE TABLE public.job_sweep (
    source text NOT NULL,
    suffix text NOT NULL,
    remote boolean NOT NULL,
    last_id text NOT NULL,
    finished boolean NOT NULL,
    updated timestamp without time zone NOT NULL
);
CREATE TABLE public.outgoing (
    id bigint NOT NULL,
    destination text NOT NULL,
    topic text NOT NULL,
    message text NOT NULL,
    part_of bigint,
    begun boolean NOT NULL,
    reached text NOT NULL,
    refusals integer NOT NULL
);
CREATE SEQUENCE public.outgoing_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outgoing_id_seq OWNED BY public.outgoing.id;
CREATE TABLE public.proxy_hold (
    pool text NOT NULL,
    channel text NOT NULL,
    proxy text NOT NULL,
    quota bigint,
    used bigint NOT NULL
);
CREATE TABLE public.proxy_rest (
    pool text NOT NULL,
    channel text NOT NULL,
    proxy text NOT NULL,
    reason text NOT NULL,
    until timestamp without time zone NOT NULL
);
CREATE TABLE public.publication (
    target text NOT NULL,
    files text NOT NULL,
    edition text,
    site_written double precision NOT NULL,
    failures integer NOT NULL,
    retry_at timestamp without time zone
);
CREATE TABLE public.pushed (
    destination text NOT NULL,
    key text NOT NULL
);
CREATE TABLE public.rest (
    key text NOT NULL,
    until timestamp without time zone NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.run (
    id bigint NOT NULL,
    source text NOT NULL,
    started timestamp without time zone NOT NULL,
    seconds double precision NOT NULL,
    machine text NOT NULL,
    outcome text NOT NULL,
    route integer,
    found integer NOT NULL,
    new integer NOT NULL,
    message text NOT NULL,
    evidence text,
    warning text,
    shape text
);
CREATE SEQUENCE public.run_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.run_id_seq OWNED BY public.run.id;
CREATE TABLE public.schema_migration (
    id integer NOT NULL,
    name character varying(255) NOT NULL,
    applied timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.schema_migration_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schema_migration_id_seq OWNED BY public.schema_migration.id;
CREATE TABLE public.score (
    item bigint NOT NULL,
    seen timestamp without time zone NOT NULL,
    score bigint,
    comments bigint
);
CREATE TABLE public.source_state (
    name text NOT NULL,
    title text NOT NULL,
    outcome text NOT NULL,
    message text NOT NULL,
    evidence text,
    last_attempt timestamp without time zone NOT NULL,
    last_success timestamp without time zone,
    errors integer NOT NULL
);
CREATE TABLE public.story (
    id text NOT NULL,
    first_seen timestamp without time zone NOT NULL,
    edition text
);
CREATE TABLE public.turn (
    host text NOT NULL,
    next_at double precision NOT NULL
);
CREATE TABLE public.worker (
    name text NOT NULL,
    queues text NOT NULL,
    slots integer NOT NULL,
    crawling text NOT NULL,
    seen timestamp without time zone NOT NULL
);
ALTER TABLE ONLY public.item ALTER COLUMN id SET DEFAULT nextval('public.item_id_seq'::regclass);
ALTER TABLE ONLY public.job ALTER COLUMN id SET DEFAULT nextval('public.job_id_seq'::regclass);
ALTER TABLE ONLY public.outgoing ALTER COLUMN id SET DEFAULT nextval('public.outgoing_id_seq'::regclass);
ALTER TABLE ONLY public.run ALTER COLUMN id SET DEFAULT nextval('public.run_id_seq'::regclass);
ALTER TABLE ONLY public.schema_migration ALTER COLUMN id SET DEFAULT nextval('public.schema_migration_id_seq'::regclass);
INSERT INTO public.alerted VALUES ('moved', 'phone', '2026-03-04 01:00:00');
INSERT INTO public.cached_reply VALUES ('6e6040ae1bf833bb7d00179f31d782b883856098d74ab339a8426fc2b911c7fd', '"1"', NULL, 'text/html; charset=utf-8', '\x3c7469746c653e436c75623c2f7469746c653e3c756c3e3c6c693e3c6120687265663d22687474703a2f2f7777772e6e6577732e6578616d706c652f312f223e5275737420322e3020636f6d70696c65722072656c65617365643c2f613e3c2f6c693e3c6c693e3c6120687265663d2268747470733a2f2f636c75622e6578616d706c652fe69687e7aba03f623d3226613d3123746f70223ee4bc9ae59198e4b893e58cbaefbc9a507974686f6e20e680a7e883bde4bc98e58c963c2f613e3c2f6c693e3c2f756c3e', '2026-03-03 00:00:00');
INSERT INTO public.cached_reply VALUES ('bbbf3c18feb50cb8f48f08ad485151fca071c79de07b85c738e6ea046656d37e', NULL, NULL, '', '\x', '2026-03-04 01:00:00');
INSERT INTO public.company VALUES ('board_com_h-9442ea52bb754c2e28c87ac2', 'board', NULL, 'ec906d8df407768d8b68ac09', '{"name": "示例科技0", "masked": false}');
INSERT INTO public.company VALUES ('board_com_h-6ff4a324ea01625dca27a7b0', 'board', NULL, '8fbdd5f2abfffb1c6be232db', '{"name": "示例科技1", "masked": false}');
INSERT INTO public.destination_state VALUES ('team', '2026-03-04 01:00:00', '2026-03-03 00:30:00', NULL, NULL, '[1772497800.008347, 1772586000.007077]', NULL, 1, NULL, 'Push to team failed: Feishu: the service has a fault (HTTP 503).', '2026-03-03 00:30:00.007745');
INSERT INTO public.destination_state VALUES ('phone', '2026-03-04 01:00:00', '2026-03-03 00:30:00', '2026-03-04 01:00:00', 10, '[1772497800.007587, 1772497800.016532, 1772497800.012789, 1772586000.008701, 1772586000.017245, 1772586000.025457, 1772586000.005065]', NULL, 0, NULL, NULL, '2026-03-04 01:00:00.004496');
INSERT INTO public.edition VALUES ('2026-03-03', '2026-03-03 00:30:00', '[["moved", "broken"]]', 4, 'Rust 2.0 compiler released', true);
INSERT INTO public.edition VALUES ('2026-03-04', '2026-03-04 01:00:00', '[["moved", "broken"]]', 2, 'PostgreSQL 19 database performance', true);
INSERT INTO public.item VALUES (1, 'forum', '1', 'f1372b7cd058c104fa2e', 'f1372b7cd058c104fa2e', 'Rust 2.0 compiler released', 'https://news.example/1?utm_source=forum', 'Summary 1', 'ada', 2, NULL, '2026-03-02 20:00:00', NULL, '{"tag": "标签"}', 'languages', 1, '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (2, 'forum', '2', '508006291f914654c8da', '508006291f914654c8da', '开源大模型发布：支持百万上下文', 'https://news.example/2?utm_source=forum', 'Summary 2', 'ada', 4, NULL, '2026-03-02 20:00:00', NULL, '{"tag": "标签"}', 'ai', 2, '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (3, 'forum', '3', '9a0c74f1fb5d4fad59f1', '9a0c74f1fb5d4fad59f1', 'Why "O''Reilly" & <b> break a SQL parser; a back\slash 🐘', 'https://news.example/3?utm_source=forum', 'Summary 3', 'ada', 6, NULL, '2026-03-02 20:00:00', NULL, '{"tag": "标签"}', 'backend', 3, '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (9, 'forum', '4', 'f27c31ed8c56df01fbf3', 'f27c31ed8c56df01fbf3', 'OpenSSL fixes a critical vulnerability', 'https://news.example/4?utm_source=forum', 'Summary 4', 'ada', 8, NULL, '2026-03-02 20:00:00', NULL, '{"tag": "标签"}', 'security', 4, '2026-03-04 01:00:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (10, 'forum', '5', 'ef84a103dae016f3520d', 'ef84a103dae016f3520d', 'PostgreSQL 19 database performance', 'https://news.example/5?utm_source=forum', 'Summary 5', 'ada', 10, NULL, '2026-03-02 20:00:00', NULL, '{"tag": "标签"}', 'backend', 5, '2026-03-04 01:00:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (4, 'club', 'https://news.example/1', 'f1372b7cd058c104fa2e', 'f1372b7cd058c104fa2e', 'Rust 2.0 compiler released', 'http://www.news.example/1/', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'languages', 1, '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.item VALUES (5, 'club', 'https://club.example/%E6%96%87%E7%AB%A0?a=1&b=2', '3892003d830aa4fdc024', '3892003d830aa4fdc024', '会员专区：Python 性能优化', 'https://club.example/文章?b=2&a=1#top', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'languages', 2, '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.job VALUES (1, 'board_job_1', 'board', '95e5ea636ce296c4ee23', 'a3acfb62e63554d31287a82a', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"id": "1", "title": "Delivered Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/1", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/1"}', '["Python"]', 'Delivered Python 工程师', '示例科技1', '北京', '职位描述 /job/1', 'open', 30000, '2026-03-03 00:30:00', '2026-03-04 01:00:00', '2026-03-03 00:30:00', NULL);
INSERT INTO public.job VALUES (2, 'board_job_2', 'board', 'fe8cd9f42c6d26c0fee8', '72249bb9a9a6b9421ef67d0b', 'board_com_h-9442ea52bb754c2e28c87ac2', '{"id": "2", "title": "Refused Python 工程师", "company": "示例科技0", "city": "北京", "status": "open", "url": "http://@SITE@/job/2", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/2"}', '["Python"]', 'Refused Python 工程师', '示例科技0', '北京', '职位描述 /job/2', 'open', 30000, '2026-03-03 00:30:00', '2026-03-04 01:00:00', '2026-03-03 00:30:00', NULL);
INSERT INTO public.job VALUES (3, 'board_job_3', 'board', 'c9fc665d8c7b280a7769', '567f411ab7e9dbaec99d615f', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"id": "3", "title": "Abandoned Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/3", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/3"}', '["Python"]', 'Abandoned Python 工程师', '示例科技1', '北京', '职位描述 /job/3', 'open', 30000, '2026-03-03 00:30:00', '2026-03-04 01:00:00', '2026-03-03 00:30:00', NULL);
INSERT INTO public.job VALUES (5, 'board_job_5', 'board', '59cb3a09388c23a4cad1', '95cb72582c40d4e367cec574', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"id": "5", "title": "Pending Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/5", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/5"}', '["Python"]', 'Pending Python 工程师', '示例科技1', '北京', '职位描述 /job/5', 'open', 30000, '2026-03-04 01:00:00', '2026-03-04 01:00:00', '2026-03-04 01:00:00', NULL);
INSERT INTO public.job VALUES (4, 'board_job_4', 'board', '83196955a5e0e43cd0f4', 'd63c2fbb21e9c3c47f3481c2', 'board_com_h-9442ea52bb754c2e28c87ac2', '{"id": "4", "title": "Closed Python 工程师", "company": "示例科技0", "city": "北京", "status": "closed", "url": "http://@SITE@/job/4", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/4"}', '["Python"]', 'Closed Python 工程师', '示例科技0', '北京', '职位描述 /job/4', 'closed', 30000, '2026-03-03 00:30:00', '2026-03-03 00:30:00', '2026-03-03 00:30:00', '2026-03-04 01:00:00');
INSERT INTO public.job_closure VALUES ('board', 'default', 'board_job_4', 'http://@SITE@/job/4', '2026-03-04 01:00:00');
INSERT INTO public.job_record VALUES ('board_job_4', 'board', 92183, 'job', 'board_com_h-9442ea52bb754c2e28c87ac2', '{"source": "board", "id": "4", "title": "Closed Python 工程师", "company": "示例科技0", "city": "北京", "status": "open", "url": "http://@SITE@/job/4", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/4", "company_file_name": "board_com_h-9442ea52bb754c2e28c87ac2"}', 1772497798, 'delivered', 1, '2026-03-03 00:30:00', '2026-03-03 00:30:00', NULL, '2026-03-03 00:30:00', NULL, NULL, NULL);
INSERT INTO public.job_record VALUES ('board_job_5', 'board', 92183, 'job', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"source": "board", "id": "5", "title": "Pending Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/5", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/5", "company_file_name": "board_com_h-6ff4a324ea01625dca27a7b0"}', 1772585998, 'pending', 1, '2026-03-04 01:00:00', '2026-03-04 01:00:00', '2026-03-04 01:01:00', NULL, 'code 501', '{"code": 501}', NULL);
INSERT INTO public.job_record VALUES ('board_job_3', 'board', 92183, 'job', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"source": "board", "id": "3", "title": "Abandoned Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/3", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/3", "company_file_name": "board_com_h-6ff4a324ea01625dca27a7b0"}', 1772497798, 'given_up', 2, '2026-03-03 00:30:00', '2026-03-04 01:00:00', '2026-03-03 00:31:00', '2026-03-04 01:00:00', 'not delivered within 12h: code 501', '{"code": 501}', NULL);
INSERT INTO public.job_record VALUES ('board_com_h-9442ea52bb754c2e28c87ac2', 'board', 92183, 'com', NULL, '{"source": "board", "name": "示例科技0", "masked": false}', 1772497798, 'delivered', 1, '2026-03-03 00:30:00', '2026-03-03 00:30:00', NULL, '2026-03-03 00:30:00', NULL, NULL, NULL);
INSERT INTO public.job_record VALUES ('board_com_h-6ff4a324ea01625dca27a7b0', 'board', 92183, 'com', NULL, '{"source": "board", "name": "示例科技1", "masked": false}', 1772497798, 'delivered', 1, '2026-03-03 00:30:00', '2026-03-03 00:30:00', NULL, '2026-03-03 00:30:00', NULL, NULL, NULL);
INSERT INTO public.job_record VALUES ('board_job_1', 'board', 92183, 'job', 'board_com_h-6ff4a324ea01625dca27a7b0', '{"source": "board", "id": "1", "title": "Delivered Python 工程师", "company": "示例科技1", "city": "北京", "status": "open", "url": "http://@SITE@/job/1", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/1", "company_file_name": "board_com_h-6ff4a324ea01625dca27a7b0"}', 1772497798, 'delivered', 1, '2026-03-03 00:30:00', '2026-03-03 00:30:00', NULL, '2026-03-03 00:30:00', NULL, NULL, NULL);
INSERT INTO public.job_record VALUES ('board_job_2', 'board', 92183, 'job', 'board_com_h-9442ea52bb754c2e28c87ac2', '{"source": "board", "id": "2", "title": "Refused Python 工程师", "company": "示例科技0", "city": "北京", "status": "open", "url": "http://@SITE@/job/2", "salary": "15-30k·14薪", "salary_min": 15000, "salary_max": 30000, "salary_period": "month", "salary_months": 14, "salary_currency": "CNY", "district": "海淀区", "description": "职位描述 /job/2", "company_file_name": "board_com_h-9442ea52bb754c2e28c87ac2"}', 1772497798, 'refused', 1, '2026-03-03 00:30:00', '2026-03-03 00:30:00', NULL, '2026-03-03 00:30:00', 'refused with code 400', '{"code": 400}', NULL);
INSERT INTO public.job_record VALUES ('board_job_4.expiry', 'board', 92183, 'expiry', 'board_job_4', '{}', 1772585998, 'delivered', 1, '2026-03-04 01:00:00', '2026-03-04 01:00:00', NULL, '2026-03-04 01:00:00', NULL, NULL, NULL);
INSERT INTO public.job_search VALUES ('board', '8fb3f3927079d6a2', '{"keyword": "Python"}', 'finished', 1, '{"index": 1, "link": null, "cursor": null}', NULL, '2026-03-04 01:00:00');
INSERT INTO public.job_sweep VALUES ('board', 'default', false, '5', true, '2026-03-04 01:00:00');
INSERT INTO public.outgoing VALUES (8, 'team', 'edition', '{"title": "早报 · 2026年3月4日", "paragraphs": [], "entries": [{"key": "story:ef84a103dae016f3520d", "title": "PostgreSQL 19 database performance", "link": "https://news.example/5?utm_source=forum", "note": "Forum · ▲ 10", "summary": "Summary 5"}, {"key": "story:f27c31ed8c56df01fbf3", "title": "OpenSSL fixes a critical vulnerability", "link": "https://news.example/4?utm_source=forum", "note": "Forum · ▲ 8", "summary": "Summary 4"}], "more": null, "picture": null}', NULL, false, '[]', 0);
INSERT INTO public.pushed VALUES ('phone', 'job:board_job_1');
INSERT INTO public.pushed VALUES ('phone', 'job:board_job_2');
INSERT INTO public.pushed VALUES ('phone', 'job:board_job_3');
INSERT INTO public.pushed VALUES ('phone', 'job:board_job_4');
INSERT INTO public.pushed VALUES ('team', 'story:3892003d830aa4fdc024');
INSERT INTO public.pushed VALUES ('team', 'story:508006291f914654c8da');
INSERT INTO public.pushed VALUES ('team', 'story:9a0c74f1fb5d4fad59f1');
INSERT INTO public.pushed VALUES ('team', 'story:f1372b7cd058c104fa2e');
INSERT INTO public.pushed VALUES ('phone', 'story:3892003d830aa4fdc024');
INSERT INTO public.pushed VALUES ('phone', 'story:508006291f914654c8da');
INSERT INTO public.pushed VALUES ('phone', 'story:9a0c74f1fb5d4fad59f1');
INSERT INTO public.pushed VALUES ('phone', 'story:f1372b7cd058c104fa2e');
INSERT INTO public.pushed VALUES ('phone', 'job:board_job_5');
INSERT INTO public.pushed VALUES ('phone', 'story:f27c31ed8c56df01fbf3');
INSERT INTO public.pushed VALUES ('team', 'story:ef84a103dae016f3520d');
INSERT INTO public.pushed VALUES ('team', 'story:f27c31ed8c56df01fbf3');
INSERT INTO public.pushed VALUES ('phone', 'story:ef84a103dae016f3520d');
INSERT INTO public.run VALUES (1, 'moved', '2026-03-03 00:30:00', 0.2899860999999646, 'laptop', 'broken', 1, 0, 0, 'the site answered with an error (HTTP 404). Try `bc repair moved`', '@HOME@/data/failures/2026-03-03-003000-moved', NULL, NULL);
INSERT INTO public.run VALUES (2, 'forum', '2026-03-03 00:30:00', 0.29216130999998313, 'laptop', 'ok', 1, 3, 3, '', NULL, NULL, '{"rows": 3, "filled": {"id": 3, "title": 3, "url": 3, "score": 3, "author": 3, "summary": 3, "published": 3, "tag": 3}}');
INSERT INTO public.run VALUES (3, 'club', '2026-03-03 00:30:00', 0.34773391999999603, 'laptop', 'ok', 1, 2, 2, '', NULL, NULL, '{"rows": 2, "filled": {"title": 2, "url": 2}}');
INSERT INTO public.run VALUES (4, 'board', '2026-03-03 00:30:00', 0.8171415499999739, 'laptop', 'ok', 1, 4, 4, 'back end: 4 delivered, 1 left pending, 1 failed: code 501 (1); refused with code 400 (1). See `bc jobs status`', NULL, 'back end: 4 delivered, 1 left pending, 1 failed: code 501 (1); refused with code 400 (1). See `bc jobs status`', NULL);
INSERT INTO public.run VALUES (5, 'moved', '2026-03-04 01:00:00', 0.1968065099999876, 'laptop', 'broken', 1, 0, 0, 'the site answered with an error (HTTP 404). Try `bc repair moved`', '@HOME@/data/failures/2026-03-04-010000-moved', NULL, NULL);
INSERT INTO public.run VALUES (6, 'forum', '2026-03-04 01:00:00', 0.20320889999993597, 'laptop', 'ok', 1, 5, 2, '', NULL, NULL, '{"rows": 5, "filled": {"id": 5, "title": 5, "url": 5, "score": 5, "author": 5, "summary": 5, "published": 5, "tag": 5}}');
INSERT INTO public.run VALUES (7, 'club', '2026-03-04 01:00:00', 0.25901821999991625, 'laptop', 'ok', 1, 2, 0, '', NULL, NULL, '{"rows": 2, "filled": {"title": 2, "url": 2}}');
INSERT INTO public.run VALUES (8, 'board', '2026-03-04 01:00:00', 0.6560685399999784, 'laptop', 'ok', 1, 4, 1, '3 done lately; back end: 0 delivered, 1 left pending, 1 failed: code 501 (1); not delivered within 12h: code 501 (1). See `bc jobs status`', NULL, 'back end: 0 delivered, 1 left pending, 1 failed: code 501 (1); not delivered within 12h: code 501 (1). See `bc jobs status`', NULL);
INSERT INTO public.schema_migration VALUES (1, '0001_items', '2026-12-31 09:39:27.696857');
INSERT INTO public.schema_migration VALUES (2, '0002_proxies', '2026-12-31 09:39:27.700371');
INSERT INTO public.schema_migration VALUES (3, '0003_editions', '2026-12-31 09:39:27.702413');
INSERT INTO public.schema_migration VALUES (4, '0004_deliveries', '2026-12-31 09:39:27.709464');
INSERT INTO public.schema_migration VALUES (5, '0005_jobs', '2026-12-31 09:39:27.720622');
INSERT INTO public.schema_migration VALUES (6, '0006_workers', '2026-12-31 09:39:27.722639');
INSERT INTO public.score VALUES (1, '2026-03-03 00:30:00', 1, NULL);
INSERT INTO public.score VALUES (2, '2026-03-03 00:30:00', 2, NULL);
INSERT INTO public.score VALUES (3, '2026-03-03 00:30:00', 3, NULL);
INSERT INTO public.score VALUES (1, '2026-03-04 01:00:00', 2, NULL);
INSERT INTO public.score VALUES (2, '2026-03-04 01:00:00', 4, NULL);
INSERT INTO public.score VALUES (3, '2026-03-04 01:00:00', 6, NULL);
INSERT INTO public.score VALUES (9, '2026-03-04 01:00:00', 8, NULL);
INSERT INTO public.score VALUES (10, '2026-03-04 01:00:00', 10, NULL);
INSERT INTO public.source_state VALUES ('moved', 'moved', 'broken', 'the site answered with an error (HTTP 404). Try `bc repair moved`', '@HOME@/data/failures/2026-03-04-010000-moved', '2026-03-04 01:00:00', NULL, 2);
INSERT INTO public.source_state VALUES ('forum', 'Forum', 'ok', '', NULL, '2026-03-04 01:00:00', '2026-03-04 01:00:00', 0);
INSERT INTO public.source_state VALUES ('club', '俱乐部', 'ok', '', NULL, '2026-03-04 01:00:00', '2026-03-04 01:00:00', 0);
INSERT INTO public.source_state VALUES ('board', 'board', 'ok', '3 done lately; back end: 0 delivered, 1 left pending, 1 failed: code 501 (1); not delivered within 12h: code 501 (1). See `bc jobs status`', NULL, '2026-03-04 01:00:00', '2026-03-04 01:00:00', 0);
INSERT INTO public.story VALUES ('508006291f914654c8da', '2026-03-03 00:30:00', '2026-03-03');
INSERT INTO public.story VALUES ('9a0c74f1fb5d4fad59f1', '2026-03-03 00:30:00', '2026-03-03');
INSERT INTO public.story VALUES ('f1372b7cd058c104fa2e', '2026-03-03 00:30:00', '2026-03-03');
INSERT INTO public.story VALUES ('3892003d830aa4fdc024', '2026-03-03 00:30:00', '2026-03-03');
INSERT INTO public.story VALUES ('ef84a103dae016f3520d', '2026-03-04 01:00:00', '2026-03-04');
INSERT INTO public.story VALUES ('f27c31ed8c56df01fbf3', '2026-03-04 01:00:00', '2026-03-04');
SELECT pg_catalog.setval('public.item_id_seq', 12, true);
SELECT pg_catalog.setval('public.job_id_seq', 5, true);
SELECT pg_catalog.setval('public.outgoing_id_seq', 9, true);
SELECT pg_catalog.setval('public.run_id_seq', 8, true);
SELECT pg_catalog.setval('public.schema_migration_id_seq', 6, true);
ALTER TABLE ONLY public.alerted
    ADD CONSTRAINT alerted_pkey PRIMARY KEY (source, destination);
ALTER TABLE ONLY public.cached_reply
    ADD CONSTRAINT cached_reply_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.company
    ADD CONSTRAINT company_pkey PRIMARY KEY (file_name);
ALTER TABLE ONLY public.destination_state
    ADD CONSTRAINT destination_state_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.edition
    ADD CONSTRAINT edition_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.item
    ADD CONSTRAINT item_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.job_closure
    ADD CONSTRAINT job_closure_pkey PRIMARY KEY (source, suffix, job);
ALTER TABLE ONLY public.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.job_record
    ADD CONSTRAINT job_record_pkey PRIMARY KEY (file_name);
ALTER TABLE ONLY public.job_search
    ADD CONSTRAINT job_search_pkey PRIMARY KEY (source, key);
ALTER TABLE ONLY public.job_sweep
    ADD CONSTRAINT job_sweep_pkey PRIMARY KEY (source, suffix, remote);
ALTER TABLE ONLY public.outgoing
    ADD CONSTRAINT outgoing_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.proxy_hold
    ADD CONSTRAINT proxy_hold_pkey PRIMARY KEY (pool, channel);
ALTER TABLE ONLY public.proxy_rest
    ADD CONSTRAINT proxy_rest_pkey PRIMARY KEY (pool, channel, proxy);
ALTER TABLE ONLY public.publication
    ADD CONSTRAINT publication_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.pushed
    ADD CONSTRAINT pushed_pkey PRIMARY KEY (destination, key);
ALTER TABLE ONLY public.rest
    ADD CONSTRAINT rest_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schema_migration
    ADD CONSTRAINT schema_migration_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.score
    ADD CONSTRAINT score_pkey PRIMARY KEY (item, seen);
ALTER TABLE ONLY public.source_state
    ADD CONSTRAINT source_state_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.story
    ADD CONSTRAINT story_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.turn
    ADD CONSTRAINT turn_pkey PRIMARY KEY (host);
ALTER TABLE ONLY public.worker
    ADD CONSTRAINT worker_pkey PRIMARY KEY (name);
CREATE INDEX company_name_key ON public.company USING btree (name_key);
CREATE INDEX company_native_id ON public.company USING btree (native_id);
CREATE INDEX item_first_seen ON public.item USING btree (first_seen);
CREATE INDEX item_link ON public.item USING btree (link);
CREATE UNIQUE INDEX item_source_native_id ON public.item USING btree (source, native_id);
CREATE INDEX item_story ON public.item USING btree (story);
CREATE UNIQUE INDEX job_file_name ON public.job USING btree (file_name);
CREATE INDEX job_first_seen ON public.job USING btree (first_seen);
CREATE INDEX job_likeness ON public.job USING btree (likeness);
CREATE INDEX job_link ON public.job USING btree (link);
CREATE INDEX job_record_after ON public.job_record USING btree (after);
CREATE INDEX job_record_state ON public.job_record USING btree (state);
CREATE INDEX outgoing_destination ON public.outgoing USING btree (destination);
CREATE INDEX run_source_id ON public.run USING btree (source, id);
CREATE INDEX run_started ON public.run USING btree (started);
CREATE UNIQUE INDEX schema_migration_name ON public.schema_migration USING btree (name);
CREATE INDEX score_seen ON public.score USING btree (seen);
CREATE INDEX story_edition ON public.story USING btree (edition);
CREATE INDEX story_first_seen ON public.story USING btree (first_seen);

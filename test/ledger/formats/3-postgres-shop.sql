SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.log_write() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin insert into writes (id) values (new.id); return null; end $$;
CREATE TABLE public.customers (
    id integer NOT NULL,
    name text NOT NULL,
    tier text,
    address text
);
CREATE TABLE public.members (
    id integer NOT NULL,
    team_id integer
);
CREATE TABLE public.orders (
    id integer NOT NULL,
    customer_id integer NOT NULL,
    customer text NOT NULL,
    status text NOT NULL,
    region text,
    address text NOT NULL,
    price numeric(12,2),
    note text
);
CREATE TABLE public.teams (
    id integer NOT NULL
);
CREATE TABLE public.writes (
    number integer NOT NULL,
    id integer NOT NULL
);
CREATE SEQUENCE public.writes_number_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.writes_number_seq OWNED BY public.writes.number;
ALTER TABLE ONLY public.writes ALTER COLUMN number SET DEFAULT nextval('public.writes_number_seq'::regclass);
INSERT INTO public.customers VALUES (1, 'ACME North', 'gold', '5 North Quay');
INSERT INTO public.customers VALUES (2, 'ACME South', 'plain', '6 South Quay');
INSERT INTO public.customers VALUES (3, 'Globex', 'plain', '7 Globe Lane');
INSERT INTO public.orders VALUES (3, 1, 'ACME', 'cancelled', NULL, '1 Old Street', 3.00, NULL);
INSERT INTO public.orders VALUES (4, 2, 'ACME', 'open', 'north', '1 Old Street', 4.00, NULL);
INSERT INTO public.orders VALUES (5, 1, 'ACME', 'open', 'south', '1 Old Street', 5.00, NULL);
INSERT INTO public.orders VALUES (6, 2, 'ACME', 'open', NULL, '1 Old Street', 6.00, NULL);
INSERT INTO public.orders VALUES (10, 2, 'ACME', 'open', 'north', '1 Old Street', 10.00, NULL);
INSERT INTO public.orders VALUES (11, 1, 'ACME', 'open', 'south', '1 Old Street', 11.00, NULL);
INSERT INTO public.orders VALUES (16, 2, 'ACME', 'open', 'north', '1 Old Street', 16.00, NULL);
INSERT INTO public.orders VALUES (19, 3, 'Globex', 'open', 'north', '1 Old Street', 19.00, NULL);
INSERT INTO public.orders VALUES (20, 3, 'Globex', 'open', 'south', '1 Old Street', 20.00, NULL);
INSERT INTO public.orders VALUES (21, 3, 'Globex', 'open', NULL, '1 Old Street', 21.00, NULL);
INSERT INTO public.orders VALUES (22, 3, 'Globex', 'open', 'north', '1 Old Street', 22.00, NULL);
INSERT INTO public.orders VALUES (17, 1, 'ACME', 'open', 'south', '12 Harbour Road', 17.00, NULL);
INSERT INTO public.orders VALUES (18, 2, 'ACME', 'open', NULL, '12 Harbour Road', 18.00, NULL);
INSERT INTO public.orders VALUES (1, 1, 'ACME', 'open', 'north', '12 Harbour Road', 1.00, NULL);
INSERT INTO public.orders VALUES (2, 2, 'ACME', 'open', 'south', '12 Harbour Road', 2.00, NULL);
INSERT INTO public.orders VALUES (7, 1, 'ACME', 'open', 'north', '12 Harbour Road', 7.00, NULL);
INSERT INTO public.orders VALUES (8, 2, 'ACME', 'cancelled', 'south', '12 Harbour Road', 8.00, NULL);
INSERT INTO public.orders VALUES (9, 1, 'ACME', 'open', NULL, '1 Old Street', 9.00, 'nine');
INSERT INTO public.orders VALUES (12, 2, 'ACME', 'open', NULL, '12 Harbour Road', 12.00, NULL);
INSERT INTO public.orders VALUES (13, 1, 'ACME', 'open', 'north', '12 Harbour Road', 13.00, NULL);
INSERT INTO public.orders VALUES (14, 2, 'ACME', 'open', 'south', '12 Harbour Road', 14.00, NULL);
INSERT INTO public.orders VALUES (15, 1, 'ACME', 'cancelled', NULL, '12 Harbour Road', 15.00, NULL);
INSERT INTO public.writes VALUES (1, 17);
INSERT INTO public.writes VALUES (2, 18);
INSERT INTO public.writes VALUES (3, 1);
INSERT INTO public.writes VALUES (4, 2);
INSERT INTO public.writes VALUES (6, 7);
INSERT INTO public.writes VALUES (7, 8);
INSERT INTO public.writes VALUES (8, 9);
INSERT INTO public.writes VALUES (9, 12);
INSERT INTO public.writes VALUES (10, 13);
INSERT INTO public.writes VALUES (11, 14);
INSERT INTO public.writes VALUES (12, 15);
SELECT pg_catalog.setval('public.writes_number_seq', 12, true);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.writes
    ADD CONSTRAINT writes_pkey PRIMARY KEY (number);
CREATE TRIGGER log_write AFTER UPDATE ON public.orders FOR EACH ROW EXECUTE FUNCTION public.log_write();
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_team_id_fkey FOREIGN KEY (team_id) REFERENCES public.teams(id);

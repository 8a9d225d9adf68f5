"""Publishers' article ids. The addresses have their sites' shapes, with invented slugs and ids."""

from collections import Counter

import pytest

from bot.stories import lists
from bot.stories.addresses import address_key, item_id

HEX = "5d0c7be2a91f4c36b8e07a12c49d3f6#"
UUID = "5d0c7be2-a91f-4c36-b8e0-7a12c49d3f6#"
ARC = "K4TWQZ2MBNFHXA6PRLEUY7CDS#"

# `*` stands for the slug, and `#` for a digit of the id.
ARTICLES = f"""
    apnews.com/article/*-{HEX} reuters.com/article/*-idUSKBN2QX1A# upi.com/News/2031/*/441170012345#
    msn.com/en-gb/news/*/ar-AA1kQz#p?cvid=1 prnewswire.com/news-releases/*-30199912#.html
    wsj.com/articles/*-9f1c07a# barrons.com/news/*-9f1c07a# marketwatch.com/story/*-1167456851#
    washingtonpost.com/world/2031/05/02/*/{UUID}_story.html
    nytimes.com/athletic/599912#/2031/05/02/* nbcnews.com/news/*/*-rcna19912#
    abcnews.go.com/US/wireStory/*-10599912# abcnews.go.com/US/*/story?id=10599912#
    thehill.com/policy/*/499912#-* time.com/699912#/* politico.com/news/2031/05/02/*-0019912#
    newsweek.com/*-189912# newrepublic.com/post/19912#/*
    theatlantic.com/ideas/archive/2031/05/*/69912#/ vox.com/politics/2031/5/2/2399912#/*
    huffpost.com/entry/*_n_65f0c7be2a91f4c36b8e07a# theepochtimes.com/us/*-599912#
    usatoday.com/story/news/2031/05/02/*/7099912300#/ sfgate.com/local/article/*-1899912#.php
    miamiherald.com/news/*/article29991234#.html nola.com/news/*/article_{UUID}.html
    voanews.com/a/*/799912#.html seekingalpha.com/news/499912#-* people.com/*-899912#
    bbc.co.uk/news/*-6799912# bbc.com/*/articles/c0xj3xq#l1vo news.sky.com/story/*-1399912#
    dailymail.co.uk/*/article-1299912#/*.html independent.co.uk/news/*-b249912#.html
    thetimes.com/uk/article/*-lbsbd#p5w thesun.co.uk/news/2999912#/* express.co.uk/news/uk/199912#/*
    mirror.co.uk/news/*-3299912# metro.co.uk/2031/05/02/*-2099912#/ rte.ie/news/2031/0502/149912#-*
    independent.ie/news/*/a99912345#.html thejournal.ie/*-699912#-May2031/ cbc.ca/news/*-1.709912#
    globalnews.ca/news/1099912#/* abc.net.au/news/2031-05-02/*/10399912#
    stuff.co.nz/news/35099912#/* smh.com.au/national/*-20310502-p5l#ms.html
    news.com.au/world/*/news-story/{HEX} 9news.com.au/world/*/{UUID} 7news.com.au/news/*-c-1399912#
    nzherald.co.nz/nz/*/{ARC}/ rnz.co.nz/news/national/59912#/* channelnewsasia.com/asia/*-399912#
    dawn.com/news/189912#/* scmp.com/news/china/article/329912#/*
    timesofindia.indiatimes.com/*/articleshow/10599912#.cms thehindu.com/news/*/article6799912#.ece
    hindustantimes.com/india/*-10171234567891#.html ndtv.com/india-news/*-599912#
    indiatoday.in/india/story/*-259912#-2031-05-02 newsinfo.inquirer.net/199912#/*
    bangkokpost.com/business/279912#/* dw.com/en/*/a-6799912# rt.com/news/59912#-*
    themoscowtimes.com/2031/05/02/*-a8991# jpost.com/*/article-79912# aa.com.tr/en/world/*/319912#
    haaretz.com/news/2031-05-02/ty-article/*/{UUID} spiegel.de/ausland/*-a-{UUID}
    faz.net/aktuell/*-1999912#.html sueddeutsche.de/politik/*-1.649912#
    welt.de/politik/article24999912#/*.html bild.de/news/*-65f0c7be2a91f4c36b8e07a#
    nzz.ch/*-ld.179912# n-tv.de/politik/*-article2499912#.html t-online.de/news/id_10039912#/*.html
    taz.de/*/!599912#/ heise.de/news/*-969912#.html golem.de/news/*-3105-18991#.html
    focus.de/politik/*_id_25999912#.html derstandard.at/story/300000029912#/*
    lemonde.fr/article/2031/05/02/*_629912#_3210.html liberation.fr/societe/*-20310502_{ARC}/
    leparisien.fr/societe/*-02-05-2031-{ARC}.php bfmtv.com/police/*_AN-20310502012#.html
    20minutes.fr/monde/409912#-20310502-* ouest-france.fr/mer/*-{UUID} lesechos.fr/monde/*-209912#
    elconfidencial.com/*_389912#/ lavanguardia.com/vida/20310502/969912#/*.html
    eldiario.es/politica/*_1_1139912#.html clarin.com/mundo/*_0_Ab3dE#gh1K.html
    publico.pt/2031/05/02/mundo/noticia/*-209912#
    corriere.it/esteri/*-5d0c7be2-a91f-4c36-b8e0-7a12c49d#xlk.shtml nos.nl/artikel/259912#-*
    repubblica.it/esteri/2031/05/02/news/*-42299912#/ ansa.it/notizie/*_{UUID}.html
    nu.nl/economie/639912#/*.html ad.nl/binnenland/*~a5d0c7be#/ nrk.no/norge/*-1.1689912#
    vg.no/nyheter/i/Ab3d#k/* rmf24.pl/fakty/news-*,nId,719912# rp.pl/polityka/art3999123#-*
    wydarzenia.interia.pl/kraj/news-*,nId,719912# tvn24.pl/swiat/*-st789912#
    wiadomosci.gazeta.pl/swiat/7,114881,3099912#,*.html businessinsider.com.pl/firmy/*/4p8#ggy
    wiadomosci.wp.pl/*-699912345678912#a forsal.pl/swiat/artykuly/949912#,*.html
    bankier.pl/wiadomosc/*-879912#.html idnes.cz/zpravy/*.A310502_10123#_domaci_abc
    hurriyet.com.tr/gundem/*-4249912# ria.ru/20310502/*-194999123#.html iz.ru/169912#/2031-05-02/*
    rbc.ru/*/02/05/2031/65f0c7be2a91f4c36b8e07a# unian.ua/war/*-1259912#.html
    news.detik.com/berita/d-729912#/* vnexpress.net/*-479912#.html hk01.com/news/109912#/*
    theverge.com/2031/5/2/2399912#/* gizmodo.com/*-185099912# pcworld.com/article/219912#/*.html
    theconversation.com/*-22991# newscientist.com/article/249912#-*/
    variety.com/2031/tv/*-123599912#/ gamespot.com/articles/*/1100-659912#/
    esquire.com/news/a6099912#/*/ espn.com/nba/story/_/id/3999912#/*
    habr.com/ru/companies/*/articles/79912#/ vc.ru/money/109912#-* patreon.com/posts/*-9999123#
    discuss.python.org/t/*/4991# resetera.com/threads/*.79912#/ crew.notion.site/*-{HEX}
    netflixtechblog.com/*-5d0c7be2a91# npr.org/2031/05/02/nx-s1-599912#/*
    lwn.net/SubscriberLink/99123#/f00
""".split()

OTHER_PAGES = {
    "a date where the id would be": "newsweek.com/ferries-20310502 newsweek.com/bees-20310502",
    "an unlisted site": "post.example/ferries-3991234 post.example/bees-3991234",
    "two publishers": "variety.com/a/b-1235999123 deadline.com/a/b-1235999123",
    "two subdomains": "newsinfo.inquirer.net/1999123/a sports.inquirer.net/1999123/a",
    "translations": "lemonde.fr/article/a_6299123_3.html lemonde.fr/en/article/a_6299123_3.html",
    "pages and entries": """cbc.ca/news/a-1.7099123 cbc.ca/news/a-1.7099123?page=2
        cbc.ca/news/a-1.7099123?post-id=7 cbc.ca/news/a-1.7099123?post-id=8""",
    "posts of a thread": """discuss.python.org/t/a/4991 discuss.python.org/t/a/4991/7
        discuss.python.org/t/4992/7 discuss.python.org/t/7""",
}


def address(shape, slug, digit):
    return "https://" + shape.replace("*", slug).replace("#", digit)


@pytest.mark.parametrize("shape", ARTICLES, ids=lambda shape: shape.partition("/")[0])
def test_an_article_is_its_id_whatever_its_slug(shape):
    first = address(shape, "bridge-shut", "3")
    assert address_key(first) == address_key(address(shape, "bridge-opens-again", "3"))
    assert item_id(first) != item_id(address(shape, "bridge-shut", "4"))


@pytest.mark.parametrize("pages", OTHER_PAGES.values(), ids=OTHER_PAGES)
def test_a_shared_number_is_not_enough(pages):
    keys = [address_key(f"https://{page}") for page in pages.split()]
    assert len(set(keys)) == len(keys), keys


def test_no_host_is_listed_twice():
    """The later entry would silently replace the earlier."""
    articles = (hosts for name in lists.names("articles/*") for hosts in lists.load(name))
    sites = (site for name in lists.names("sites/*") for site in lists.load(name).get("site", ()))
    for hosts in (
        [host for some in articles for host in some.split()],
        [host for site in sites for host in site.get("hosts") or [site["name"]]],
    ):
        assert [host for host, times in Counter(hosts).items() if times > 1] == []

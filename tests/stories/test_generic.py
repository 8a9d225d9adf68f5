"""Titles that name no story, and headlines that only sound like them. All are model-written."""

import pytest

from bot.stories import lists
from bot.stories.generic import is_generic

GENERIC = {
    "stock pages": """
        Terms of Service and Privacy Policy
        Help & Frequently Asked Questions (FAQ)
        Shipping and Returns Policy
        Privacy Policy | Harbour Post
        Welcome to our new website
        Search results for “night ferry times”
        You searched for night ferry
        Términos y condiciones de uso
        Politica de privacidad y cookies
        Trabaja con nosotros
        Política de Privacidade e Proteção de Dados
        Conditions générales de vente
        Bienvenue sur notre site internet
        Allgemeine Geschäftsbedingungen (AGB)
        Impressum und Datenschutz
        Herzlich willkommen auf unserer Homepage
        Termini e condizioni d'uso
        Privacy- en cookiebeleid
        Polityka prywatności i plików cookies
        Gizlilik ve Çerez Politikası
        SIKÇA SORULAN SORULAR
        ΠΟΛΙΤΙΚΗ ΑΠΟΡΡΗΤΟΥ
        Добро пожаловать на наш сайт
        Політика конфіденційності
        سياسة الخصوصية وملفات تعريف الارتباط
        سیاست حفظ حریم خصوصی
        अक्सर पूछे जाने वाले प्रश्न
        Syarat dan Ketentuan Penggunaan
        Chính sách bảo mật thông tin
        นโยบายความเป็นส่วนตัว
        個人情報の取り扱いについて
        개인정보 처리방침 안내
        用户服务协议及隐私政策
        隱私權政策與服務條款
    """,
    "errors": """
        Error 503: Service Temporarily Unavailable
        Oops! That page can’t be found.
        Sorry, we couldn't find the page you were looking for
        post.example | 522: Connection timed out
        ERROR: The request could not be satisfied
        Application error: a client-side exception has occurred
        Error establishing a database connection
        Lo sentimos, la página que buscas no existe
        Ops! Não encontramos essa página
        Désolé, la page que vous cherchez n’existe pas
        Die angeforderte Seite konnte nicht gefunden werden
        Si è verificato un errore
        Deze pagina bestaat niet meer
        Strona nie została znaleziona - Kurier Portowy
        Aradığınız sayfa bulunamadı
        Ошибка 404 — страница не найдена
        На жаль, сторінку не знайдено
        عذراً، الصفحة المطلوبة غير موجودة
        صفحه مورد نظر یافت نشد
        क्षमा करें, यह पेज उपलब्ध नहीं है
        Maaf, halaman yang Anda cari tidak ditemukan
        Rất tiếc, trang bạn tìm kiếm không tồn tại
        ขออภัย ไม่พบหน้าที่คุณต้องการ
        お探しのページは見つかりませんでした
        요청하신 페이지를 찾을 수 없습니다
        抱歉，您访问的页面不存在
        很抱歉，找不到您要的網頁
    """,
    "walls": """
        Attention Required! | Cloudflare
        Checking your browser before accessing post.example
        Please verify you are a human
        Are you a robot? - Harbour Post
        Please enable JS and disable any ad blocker
        You need to enable JavaScript to run this app.
        Before you continue to YouTube
        Sign in to your account
        Subscribe to continue reading
        Verificando que eres un ser humano
        Verifique se você é humano
        Vérification que vous n'êtes pas un robot
        Bitte bestätigen Sie, dass Sie kein Roboter sind
        Ihre Privatsphäre ist uns wichtig
        Avant d'accéder à Google
        Подтвердите, что вы не робот
        Bir dakika lütfen...
        يرجى التحقق من أنك لست روبوتًا
        しばらくお待ちください...
        잠시만 기다리십시오…
        请完成安全验证后继续访问
    """,
    "servers and parking": """
        Apache2 Ubuntu Default Page: It works
        Welcome to nginx on Debian!
        Index of /pub/releases/stable
        Directory listing for /downloads/
        post.example is for sale | HugeDomains
        This domain is parked free, courtesy of GoDaddy.com
        Diese Domain steht zum Verkauf
        Este dominio está a la venta
        Hier entsteht eine neue Internetpräsenz
    """,
    "taglines": """
        Reddit - Dive into anything
        TikTok - Make Your Day
        Login • Instagram
        Facebook – Anmelden oder Registrieren
        Wikipedia, la enciclopedia libre
        Spotify – Web Player
        小红书 - 你的生活兴趣社区
    """,
}

HEADLINES = """
    Apple changes its privacy policy for children's accounts
    404 Media reports a leak at a data broker
    Access denied: how the port shut out its own pilots
    Just a moment of silence for the last cable ferry
    Page not found: a history of the web's dead ends
    Are you a robot? Why the tests keep getting harder
    Terms of service nobody reads now cover your car
    Search results for ferry times are wrong, operator warns
    Index of Economic Freedom
    Sign in to vote, council tells residents
    Welcome to the age of the electric ferry
    Google blocked in this region
    Coming soon – a night ferry to the outer islands
    Why Node.js was removed
    The lighthouse is for sale
    The problem with cookie consent
    GitHub Pages is temporarily unavailable
    Age verification is coming to your country
    Nueva política de privacidad enfada a los usuarios
    Loi sur les cookies
    Une erreur de la banque bloque 300 comptes
    Gericht kippt Datenschutzerklärung einer Airline
    Ошибка пилота привела к закрытию порта
    Ünlü siteye erişim engellendi, kullanıcılar tepkili
    خطأ تقني يوقف حركة الميناء
    सरकार ने नई गोपनीयता नीति पर जवाब मांगा
    Lỗi hệ thống khiến hàng trăm chuyến bay bị hoãn
    ไม่พบผู้รอดชีวิตจากเหตุเรือล่ม
    システムエラーで全便が欠航
    은행 앱 로그인 오류로 고객 불편
    多款应用因隐私政策违规被下架
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("title", [title for kind in GENERIC.values() for title in lines(kind)])
def test_a_generic_title_is_known(title):
    assert is_generic(title)


@pytest.mark.parametrize("title", lines(HEADLINES))
def test_a_headline_with_the_same_words_is_not_generic(title):
    assert not is_generic(title)


@pytest.mark.parametrize("name", lists.names("generic/*"))
def test_every_listed_phrase_takes_effect(name):
    language = lists.load(name)
    assert set(language) <= {"walls", "filler", "before_name", "labels", "joiners"}
    for phrase in lists.phrases(f"{language['walls']},{language.get('labels', '')}"):
        assert is_generic(phrase), phrase
    for phrase in lists.phrases(language.get("before_name", "")):
        assert is_generic(f"{phrase} Harbour Post"), phrase

import shutil

MEASURE = """() => ({
    page: document.documentElement.scrollWidth,
    scrolling: [...document.querySelectorAll("table")].filter(t => t.scrollWidth > innerWidth).length,
    smallest: Math.min(...[...document.querySelectorAll("svg text")].map(text => {
        const scale = text.getScreenCTM();
        return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
    })),
    covering: [...document.querySelectorAll("svg [id^=legend]")].filter(legend => {
        const axes = legend.closest("svg").querySelector("[id^=axes] > [id^=patch]");
        return legend.getBoundingClientRect().top < axes.getBoundingClientRect().bottom;
    }).length,
})"""


def check_on_a_phone(page):
    """At 390 px nothing scrolls sideways, labels keep their size and legends cover nothing. Needs Chromium."""
    if chromium := shutil.which("chromium"):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=chromium, args=["--no-sandbox"])
            tab = browser.new_page(viewport={"width": 390, "height": 800})
            tab.goto(page.as_uri())
            found = tab.evaluate(MEASURE)
        assert found.pop("smallest") >= 10
        assert found == {"page": 390, "scrolling": 0, "covering": 0}, found

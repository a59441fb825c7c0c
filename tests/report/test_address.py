"""A page's state lives in its address."""

from importlib import resources

import pytest

from tests.support.browser import CHROMIUM, open_page

PAGE = """<!doctype html><link rel="icon" href="data:,">
<fieldset><input type="radio" name="s" value="lenient"><input type="radio" name="s" value="strict">
</fieldset><select><option>0<option>1</select><button>Next</button><a href="other.html">Away</a>
<p id="score"></p><p id="game"></p><script>{dom}
const say = (id) => (...values) => (document.getElementById(id).textContent = values.join("|"));
address.bind("score", document.querySelector("fieldset"), say("score"));
address.bind("game", document.querySelector("select"), undefined, ["step"]);
address.watch(["game", "step"], say("game"));
document.querySelector("button").onclick = () =>
  address.set({{ step: "a&b" }}, {{ replace: true }});
</script>"""


@pytest.mark.slow
def test_controls_and_what_they_show_come_back_together(tmp_path, require):
    dom = (resources.files("podium.report") / "templates" / "dom.js").read_text(encoding="utf-8")
    (tmp_path / "page.html").write_text(PAGE.format(dom=dom), encoding="utf-8")
    (tmp_path / "other.html").write_text("", encoding="utf-8")
    url = (tmp_path / "page.html").as_uri()
    with open_page(require(*CHROMIUM), url) as page:

        def shown():
            controls = page.input_value("input:checked"), page.input_value("select")
            return *controls, page.inner_text("#score"), page.inner_text("#game")

        page.check("[value=strict]")
        page.click("button")
        page.select_option("select", "1")
        assert page.url == f"{url}#score=strict&game=1"
        page.click("a")
        page.go_back()
        assert shown() == ("strict", "1", "strict", "1|")
        page.go_back()
        assert shown() == ("strict", "0", "strict", "|a&b")
        page.go_back()
        assert shown() == ("lenient", "0", "lenient", "|")
        page.go_forward()
        page.reload()
        assert shown() == ("strict", "0", "strict", "|a&b")
        page.goto(f"{url}#score=%E0<b>&game=1")
        assert shown() == ("lenient", "1", "lenient", "1|")

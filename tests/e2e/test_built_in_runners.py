"""Ruby, PHP, Perl and shell need no config, and are guarded case by case."""

import pytest
from project import Project

RUBY = "def price(n)\n  n > 10 ? 9 * n : 10 * n\nend\n"
# Each has a source file, a test file with a place for its cases, the text of one case, and other files.
PROJECTS = {
    "rspec": ("lib/shop.rb", RUBY, "spec/shop_spec.rb", "require 'shop'\nRSpec.describe 'price' do\nCASES\nend\n",
              "it('NAME') { expect(price(COUNT)).to eq(WANT) }", {}),
    "minitest": ("lib/shop.rb", RUBY, "test/shop_test.rb",
                 "require 'minitest/autorun'\nrequire 'shop'\nclass ShopTest < Minitest::Test\nCASES\nend\n",
                 "def test_NAME; assert_equal WANT, price(COUNT); end", {}),
    "phpunit": ("src/shop.php", "<?php\nfunction price($n) { return $n > 10 ? 9 * $n : 10 * $n; }\n",
                "tests/ShopTest.php",
                "<?php\nrequire 'src/shop.php';\nclass ShopTest extends PHPUnit\\Framework\\TestCase {\nCASES\n}\n",
                "function test_NAME() { $this->assertSame(WANT, price(COUNT)); }", {"phpunit.xml": "<phpunit/>\n"}),
    "perl": ("lib/Shop.pm", "sub price { my $n = shift; $n > 10 ? 9 * $n : 10 * $n }\n1;\n", "t/shop.t",
             "use Test::More;\nuse Shop;\nCASES\ndone_testing;\n", "is(price(COUNT), WANT, 'NAME');", {}),
    "bats": ("price.sh", "n=$1\necho $((n > 10 ? 9 * n : 10 * n))\n", "test/shop.bats", "CASES\n",
             '@test "NAME" {\n  [ "$(sh price.sh COUNT)" = WANT ]\n}', {}),
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_the_case_that_a_fix_brought_is_guarded(tmp_path, tool):
    source, code, file, frame, template, others = PROJECTS[tool]
    one, ten, twenty = (template.replace("NAME", name).replace("COUNT", count).replace("WANT", want)
                        for name, count, want in (("one", "1", "10"), ("ten", "10", "90"), ("ten", "20", "180")))
    project = Project.create(tmp_path, files={source: code, file: frame.replace("CASES", one), **others})
    project.replace(source, "n > 10", "n >= 10")
    project.replace(file, one, one + "\n" + ten)
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^").findings
    assert finding["test"]["file"] == file and finding["test"]["name"].endswith("ten")
    base = project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"

    for verdict, edit in {"reproduced": (source, "n >= 10", "n > 10"), "weakened": (file, ten, twenty),
                          "missing": (file, ten, "")}.items():
        project.reset(base)
        project.replace(*edit)
        project.commit()
        assert project.pawl("verify", "--ci", "--base", base, code=None).verdict(finding) == verdict

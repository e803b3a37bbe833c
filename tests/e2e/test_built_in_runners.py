"""The tools that are runners need no config, and are guarded case by case."""

import os

import pytest
from project import Project

RUBY = "def price(n)\n  n > 10 ? 9 * n : 10 * n\nend\n"
JAVASCRIPT = "exports.price = (n) => (n > 10 ? 9 * n : 10 * n);\n"
PYTHON = "def price(n):\n    return 9 * n if n > 10 else 10 * n\n"
MANAGE = """
    import os, sys
    from django.core.management import execute_from_command_line
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    execute_from_command_line(sys.argv)
    """
SETTINGS = 'SECRET_KEY = "k"\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "dev.db"}}\n'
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
    "tape": ("shop.js", JAVASCRIPT, "test/shop.js",
             "require('tape')('price', (all) => {\nCASES\nall.end();\n});\n",
             "all.test('NAME', (t) => { t.equal(require('../shop').price(COUNT), WANT * process.env.ONE); t.end(); });",
             {"package.json": {"scripts": {"test": "ONE=1 tape 'test/*.js'"}}, ".gitignore": "node_modules"}),
    "ava": ("shop.js", JAVASCRIPT, "test/shop.js", "const test = require('ava');\nCASES\n",
            "test('NAME', (t) => t.is(require('../shop').price(COUNT), WANT));",
            {"package.json": {"scripts": {"test": "ava"}}, ".gitignore": "node_modules"}),
    "django": ("shop/prices.py", PYTHON, "shop/tests.py",
               "from django.test import TestCase\nfrom shop.prices import price\nclass Prices(TestCase):\nCASES\n",
               "    def test_NAME(self): self.assertEqual(price(COUNT), WANT)",
               {"manage.py": MANAGE, "settings.py": SETTINGS, "shop/__init__.py": ""}),
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_the_case_that_a_fix_brought_is_guarded(tmp_path, tool):
    source, code, file, frame, template, others = PROJECTS[tool]
    one, ten, twenty = (template.replace("NAME", name).replace("COUNT", count).replace("WANT", want)
                        for name, count, want in (("one", "1", "10"), ("ten", "10", "90"), ("ten", "20", "180")))
    project = Project.create(tmp_path, files={source: code, file: frame.replace("CASES", one), **others})
    if "package.json" in others:
        project.run("npm", "install", "--silent", "--no-audit", "--save-dev", {"tape": "tape@5", "ava": "ava@5"}[tool])
        project.commit()
    project.replace(source, "n > 10", "n >= 10")
    project.replace(file, one, one + "\n" + ten)
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^").findings
    assert finding["test"]["file"] == file and finding["test"]["name"].endswith("ten")
    base = project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"

    for verdict, edit in {"reproduced": (source, "n >= 10", "n > 10"), "weakened": (file, ten, twenty),
                          "missing": (file, ten, "")}.items():
        project.git("reset", "-q", "--hard", base)
        project.replace(*edit)
        project.commit()
        assert project.pawl("verify", "--ci", "--base", base, code=None).verdict(finding) == verdict


@pytest.mark.parametrize("file, option", [("use.rst", "--doctest-glob=*.rst"), ("shop.py", "--doctest-modules")])
def test_a_doctest_that_the_settings_run_is_guarded(tmp_path, file, option):
    examples = ">>> from shop import price\n>>> price(1)\n10\n"
    project = Project.create(tmp_path, files={"pytest.ini": f"[pytest]\naddopts = {option}\n", "use.rst": examples,
                                              "shop.py": f'"""\n{examples}"""\n\n\n{PYTHON}'})
    project.replace("shop.py", "n > 10", "n >= 10")
    project.replace(file, "(1)\n10\n", "(1)\n10\n>>> price(10)\n90\n")
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^").findings
    assert finding["test"]["file"] == file
    base = project.commit()
    for verdict, edit in {"passed": ("shop.py", "def price", "RATE = 9\n\n\ndef price"),
                          "reproduced": ("shop.py", "n >= 10", "n > 10"),
                          "weakened": (file, "(10)\n90", "(20)\n180")}.items():
        project.reset(base)
        project.replace(*edit)
        assert project.pawl("verify", "--ci", "--base", base, code=None).verdict(finding) == verdict


POM = """
    <project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties>
        <forkCount>0</forkCount>
        <maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target>
      </properties>
      <dependencies><dependency>
        <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId><version>debian</version>
      </dependency></dependencies>
      <build><plugins>
        <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
      </plugins></build>
    </project>
    """
GRADLE = """
    subprojects {
      apply plugin: 'java'
      repositories { maven { url = uri('file:///usr/share/maven-repo') } }
      dependencies {
        testImplementation 'org.junit.jupiter:junit-jupiter-engine:debian'
        testImplementation 'org.junit.platform:junit-platform-launcher:debian'
      }
      test { useJUnitPlatform() }
    }
    """
JAVA_BUILDS = {
    "maven": ("", {"pom.xml": POM.strip(), ".mvn/maven.config": "-o -Dmaven.repo.local=/usr/share/maven-repo\n"}),
    "gradle": ("shop/", {"build.gradle": GRADLE, "settings.gradle": "include 'other', 'shop'\n",
                         "other/src/test/java/OtherTest.java": "class OtherTest {}\n",
                         "gradlew": 'exec "$PAWL_TEST_GRADLE" --offline "$@"\n'}),
}


@pytest.mark.parametrize("tool", JAVA_BUILDS)
def test_java(tmp_path, tool):
    gradle = os.environ.get("PAWL_GRADLE", "")
    if tool == "gradle" and not gradle:
        pytest.skip("PAWL_GRADLE names no Gradle 9")
    env = {"PAWL_TEST_GRADLE": gradle, "GRADLE_USER_HOME": str(tmp_path / "gradle")}
    module, files = JAVA_BUILDS[tool]
    source = module + "src/main/java/shop/Shop.java"
    project = Project.create(tmp_path, files={
        **files, "pawl.json": {"on_edit": "prove", "replays": 1},
        source: "package shop;\nclass Shop {\n  static int price(int n) { return n > 10 ? 9 * n : 10 * n; }\n}\n"})
    project.replace(source, "n > 10", "n >= 10")
    # Surefire puts the types and the row after the name of a test that takes arguments.
    mark, argument = ("@RepeatedTest(2)", "RepetitionInfo row") if tool == "maven" else ("@Test", "")
    project.write(module + "src/test/java/shop/ShopTest.java", """
        package shop;
        import org.junit.jupiter.api.*;
        class ShopTest {
          @Test void unrelated() { Assertions.fail("it always fails"); }
          %s void tenItems(%s) { Assertions.assertEquals(90, Shop.price(10)); }
        }
        """ % (mark, argument))
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^", env=env).findings
    assert finding["test"]["name"] == "tenItems" and project.manifest(finding)["proof"]["undo"]
    project.commit()
    project.replace(source, "n >= 10", "n > 10")
    assert project.pawl("verify", "--ci", code=1, env=env).verdict(finding) == "reproduced"

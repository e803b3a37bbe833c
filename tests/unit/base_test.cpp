#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/templates.hpp"
#include "generate.hpp"

namespace pawl {

TEST(Hash, MatchesSha256sum) {
  for_seeds(10, [](Dice& dice) {
    const TempDir folder;
    const std::string bytes = dice.text(300);
    write_file(folder.path() / "input", bytes);
    EXPECT_EQ(sha256(bytes), run({.argv = {"sha256sum"}, .stdin_file = folder.path() / "input"}).out.substr(0, 64));
  });
}

TEST(Hash, FieldsKeepTheirBorders) {
  for_seeds(200, [](Dice& dice) {
    const std::string text = "x" + dice.text(12, "1:a");
    const std::size_t cut = dice.below(text.size());
    EXPECT_NE(hash_fields({text.substr(0, cut), text.substr(cut)}),
              hash_fields({text.substr(0, cut + 1), text.substr(cut + 1)}));
  });
}

TEST(Hash, Base64RoundTrips) {
  for_seeds(200, [](Dice& dice) {
    const std::string bytes = dice.text(20);
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  });
  EXPECT_EQ(from_base64("a!"), std::nullopt);
}

TEST(Text, QuotedWordsReachTheShellUnchanged) {
  for_seeds(40, [](Dice& dice) {
    const std::string word = dice.text(12, "a '\"$`\\\r\n*~#;=!\xff");
    EXPECT_EQ(run({{"sh", "-c", "printf %s " + shell_quote(word)}}).out, word);
  });
}

TEST(Text, PrintableAndPreviewHoldNoControlCharacters) {
  for_seeds(300, [](Dice& dice) {
    const std::string bytes = dice.text(30);
    EXPECT_EQ(printable(bytes).find_first_of(std::string("\033\r\a\0", 4)), std::string::npos);
    EXPECT_NO_THROW(Json(printable(bytes)).dump());
    EXPECT_TRUE(std::ranges::all_of(preview(bytes), [](char c) { return c >= ' ' && c <= '~'; }));
  });
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(suggest("nitely", {"nightly", "smoke"}), "did you mean 'nightly'? known: nightly, smoke");
  EXPECT_EQ(suggest("qqqqqq", {"smoke"}), "known: smoke");
}

TEST(JsonFiles, ReadsWhatEditorsSave) {
  EXPECT_EQ(parse_json("\xEF\xBB\xBF// c\r\n{\"a\": /* d */ 1}\r\n", "f"), Json({{"a", 1}}));
}

TEST(JsonFiles, RefusesWhatWouldBeMisread) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_NO_THROW(parse_json(nested(256), "f"));
  for (const std::string& text :
       {nested(257), std::string(R"({"a": 1, "a": 2})"), std::string("{}\0x", 4), std::string()}) {
    EXPECT_THROW(parse_json(text, "f"), Error);
  }
}

TEST(Paths, NoneLeavesTheRoot) {
  const TempDir root;
  fs::create_directory_symlink("/", root.path() / "out");
  fs::create_directory_symlink(".", root.path() / "in");
  for (const char* path : {"", "/etc", "../x", "a/../../x", ".git/config", "out/tmp", "in/out/new", "a\nb"}) {
    EXPECT_THROW(resolve_inside(root.path(), path), Error) << path;
  }
  EXPECT_EQ(resolve_inside(root.path(), "in/new"), root.path() / "in/new");
}

TEST(Process, KeepsBothEndsOfAFlood) {
  const Completed done = run({{"sh", "-c", "echo first; head -c 9000000 /dev/zero; echo last"}});
  EXPECT_TRUE(done.out.starts_with("first") && done.out.ends_with("last\n"));
  EXPECT_LT(done.out.size(), 2 * mebibyte + 100);
}

TEST(Process, TellsItsEndingsApart) {
  EXPECT_EQ(run({{"sh", "-c", "exit 3"}}).end.describe(), "exit 3");
  EXPECT_EQ(run({{"sh", "-c", "kill -SEGV $$"}}).end.describe(), "SIGSEGV");
  EXPECT_EQ(run({.argv = {"sleep", "100"}, .limit = 0.05}).end.describe(), "timeout");
  EXPECT_THROW(run({{"no-such-program"}}), Error);
}

TEST(Templates, SectionsLeaveNoBlankLines) {
  const std::string text =
      render_template("command/test.sh.mustache", {{"name", "n"}, {"call", "true"}, {"ok_exit", "0"}});
  EXPECT_FALSE(contains(text, "\n\n\n")) << text;
  EXPECT_TRUE(contains(text, "esac\necho")) << text;
}

TEST(Templates, ABraceAtTheEndOfALineIsKept) {
  const std::string text = render_template("init/target.mustache", {{"name", "one"}});
  EXPECT_TRUE(contains(text, "one: {\n")) << text;
}

}  // namespace pawl

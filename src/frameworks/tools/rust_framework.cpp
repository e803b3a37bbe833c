#include <fmt/format.h>
#include <re2/re2.h>

#include "base/json.hpp"
#include "base/paths.hpp"
#include "frameworks/tools/braced_framework.hpp"
#include "frameworks/tools/frameworks.hpp"

namespace pawl {
namespace {

bool has_attribute(const BracedSource& source, const Item& item, const RE2& attribute) {
  return RE2::PartialMatch(spell(source.slice(item.begin, item.body)), attribute);
}

bool is_rust_test(const BracedSource& source, const Item& item) {
  static const RE2 attribute(R"(# \[ (\w+ : : )*test [\](])", RE2::Latin1);
  return item.keyword == "fn" && !item.name.empty() && has_attribute(source, item, attribute);
}

bool is_test_code(const BracedSource& source, const Item& item) {
  static const RE2 attribute(R"(# \[ cfg \( (all \( (\w+ (= "[^"]*" )?, )*)?test [,)])", RE2::Latin1);
  return has_attribute(source, item, attribute) || is_rust_test(source, item);
}

bool is_inline_module(const Item& item) { return item.keyword == "mod" && item.body + 1 < item.end; }

std::vector<Item> members_of(const BracedSource& source, const Item& module) {
  return source.items_between(module.body + 1, module.end - 1);
}

void outline_module(const BracedSource& source, const std::vector<Item>& items, const TestOutline::Test& around,
                    bool is_all_tests, TestOutline& found) {
  constexpr std::size_t longest_path = 1000;
  for (const auto& item : items) {
    const bool is_for_tests = is_all_tests || is_test_code(source, item);
    if (is_inline_module(item) && around.name.size() < longest_path) {
      const auto context = around.context_with(item.begin, item.body);
      outline_module(source, members_of(source, item), {.name = around.name + item.name + "::", .context = context},
                     is_for_tests, found);
    } else if (is_rust_test(source, item)) {
      std::size_t title = item.begin;
      while (source.tokens()[title] != "fn") title = source.partner(title) + 1;
      found.tests.push_back({around.name + item.name, item, title + 1, around.context});
    } else if (is_for_tests) {
      found.others.push_back(item);
    }
  }
}

struct RustText {
  std::string_view text;
  BracedSource source{Dialect::rust, text};

  [[nodiscard]] std::size_t start(std::size_t token) const { return source.tokens()[token].begin; }
  [[nodiscard]] std::size_t stop(const Item& item) const { return source.tokens()[item.end - 1].end; }
};

/// The text of one module of `code`, from `begin` to `end`, with the test code of the same module in `donor`.
std::string graft(const RustText& code, const std::vector<Item>& own, std::size_t begin, std::size_t end,
                  const RustText& donor, const std::vector<Item>& given) {
  std::string text;
  for (const auto& item : own) {
    const auto twin = std::ranges::find_if(
        given, [&](const Item& other) { return is_inline_module(other) && other.name == item.name; });
    if (is_test_code(code.source, item)) {
      text += code.text.substr(begin, code.start(item.begin) - begin);
      text.resize(text.find_last_not_of(" \t\r\n") + 1);
      begin = code.stop(item);
    } else if (is_inline_module(item)) {
      text += graft(code, members_of(code.source, item), begin, code.start(item.end - 1), donor,
                    twin == given.end() ? std::vector<Item>() : members_of(donor.source, *twin));
      begin = code.start(item.end - 1);
    }
  }
  text += code.text.substr(begin, end - begin);
  for (const auto& item : given) {
    if (is_test_code(donor.source, item))
      text +=
          fmt::format("\n{}\n", donor.text.substr(donor.start(item.begin), donor.stop(item) - donor.start(item.begin)));
  }
  return text;
}

/// The target of a package that compiles a file, and the file's path there, such as "parser::lexer::".
struct CargoTarget {
  Strings selection;
  fs::path root;
  std::string prefix;
};

CargoTarget find_cargo_target(const Json& metadata, const fs::path& manifest, const fs::path& file) {
  std::optional<CargoTarget> found;
  for (const Json& package : metadata.at("packages")) {
    for (const Json& target :
         package.at("manifest_path") == manifest.native() ? package.at("targets") : Json::array()) {
      const std::string kind = target.at("kind").front();
      const fs::path root = fs::path(target.at("src_path").get<std::string>()).lexically_normal();
      const Strings selection = is_one_of(kind, {"bin", "test", "example", "bench"})
                                    ? Strings{"--" + kind, target.at("name")}
                                    : Strings{"--lib"};
      if (root == file) return {selection, root, ""};
      const auto inside = relative_to(
          root.parent_path(), file.filename() == "mod.rs" ? file.parent_path() : fs::path(file).replace_extension());
      const auto declares = [&] {
        return RE2::PartialMatch(try_read_file(root).value_or(""),
                                 RE2("\\bmod\\s+" + RE2::QuoteMeta(split(*inside, "/").front()) + "\\b", RE2::Latin1));
      };
      if (!found && inside && kind != "custom-build" && declares())
        found = {selection, root, replace_all(*inside, "/", "::") + "::"};
    }
  }
  if (found) return *found;
  throw Error("no target of its Cargo package declares the test's file as a module",
              "declare it with `mod`, or add a runner to pawl.json");
}

class RustTests : public BracedFramework {
 public:
  RustTests() : BracedFramework(Dialect::rust, "::") {}

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const Manifest& /*regression*/,
                                   const std::string& file) const override {
    return is_one_of(fs::path(file).filename().native(), {"Cargo.toml", "Cargo.lock", "build.rs"}) ||
           contains("/" + file, "/.cargo/");
  }

  [[nodiscard]] std::optional<std::string> with_tests_of(const std::string& file, const std::string& code,
                                                         const std::string& donor) const override {
    if (!may_hold_tests(file) || Layout().is_test_side(file)) return std::nullopt;
    const RustText own{code};
    const RustText given{donor};
    return graft(own, own.source.items(), 0, code.size(), given, given.source.items());
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& file, const BracedSource& source) const override {
    TestOutline found;
    outline_module(source, source.items(), {}, Layout().is_test_side(file), found);
    return found;
  }

  [[nodiscard]] RunOne prepare(const ToolSite& site, const std::string& file) const override {
    const auto package = nearest_folder_with(site.tree, file, "Cargo.toml");
    if (!package)
      throw Error(file + " belongs to no Cargo package", "add a runner to pawl.json: " + runner_example(file));
    const auto cargo = [&](Strings argv) {
      argv.insert(argv.begin(), "cargo");
      Command command = site.command(argv, *package);
      command.env["CARGO_TARGET_DIR"] = site.copy.folder() / "cargo";
      return site.build(command).out;
    };
    const fs::path folder = site.command({}, *package).cwd;
    const Json metadata =
        parse_json(cargo({"metadata", "--no-deps", "--format-version=1"}), "the output of cargo metadata");
    const CargoTarget target = find_cargo_target(metadata, folder / "Cargo.toml", site.copy.root() / file);
    Strings build{"test", "--no-run", "--message-format=json-render-diagnostics", "--jobs",
                  std::to_string(site.tree.threads)};
    append(build, target.selection);
    std::string program;
    for (const auto& line : split_lines(cargo(build))) {
      const Json message = try_parse_json(line).value_or(Json::object());
      if (!optional_text(message, "executable").empty() && message.at("profile").at("test") == true)
        program = message["executable"];
    }
    const fs::path workspace =
        fs::path(metadata.at("workspace_root").get<std::string>()).lexically_relative(site.copy.root());
    return [=, &site](const TestJob& job) {
      const std::string name = target.prefix + job.regression->test.name;
      Command command = site.command({program, "--exact", name, "--test-threads=1", "--color=never"}, *package, &job);
      command.env["CARGO_MANIFEST_DIR"] = folder;
      ToolRun run{pawl::run(command), std::vector<ReportedCase>(), workspace};
      // Only the nightly compiler offers a report in JSON.
      const std::string& out = run.process.out;
      if (contains(out, "\ntest result: ok. 1 passed;")) run.cases->push_back({{name}});
      if (!run.process.end.clean() && contains(out, "\ntest " + name + " "))
        run.cases->push_back({{name}, ReportedCase::Status::failed, out + run.process.err});
      return run;
    };
  }
};

}  // namespace

std::unique_ptr<Framework> make_rust_framework() { return std::make_unique<RustTests>(); }

}  // namespace pawl

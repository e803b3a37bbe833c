#include "store/target_config.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

namespace pawl {
namespace {

void allow_target_keys(const Fields& fields, Strings own) {
  append(own, Strings{"kind", "timeout", "memory_mb", "tags", "keep_original", "skip_frames"});
  fields.allow_only(own);
}

void require_choice(const Fields& fields, const std::string& key, const std::string& value, const Strings& choices) {
  if (!is_in(value, choices)) throw fields.error(key, "cannot be '" + value + "'", suggest(value, choices));
}

/// One string is a line for the shell.
Strings read_build(const Fields& fields) {
  Strings build = fields.texts("build");
  if (fields.has("build") && fields.raw("build").is_string()) build.insert(build.begin(), {"sh", "-c"});
  return build;
}

Strings read_argv(const Fields& fields) {
  if (fields.texts("argv").empty() || fields.raw("argv").is_string())
    throw fields.error("argv", "must list the program and its arguments", R"(write it like ["jq", "-c", "."])");
  return fields.texts("argv");
}

std::string read_path(const Fields& fields, const std::string& key) {
  return fields.text(key).empty() ? "" : fields.paths(key).front();
}

void read_native_build(const Fields& fields, TargetConfig& target) {
  target.build = read_build(fields);
  target.project = read_path(fields, "project");
  target.program = read_path(fields, "program");
  if (!target.program.empty() && target.build.empty())
    throw fields.error("program", "names what a script makes, and there is none", "give the script as \"build\"");
  for (const char* key : {"project", "cmake_args"}) {
    if (fields.has(key) && !target.build.empty())
      throw fields.error(key, "is for CMake, which pawl does not run where there is a \"build\"", "remove one of them");
  }
  // MemorySanitizer would report on GoogleTest, which is not built with it.
  const bool needs_plain = !target.build.empty() || is_in("memory", fields.texts("sanitizers"));
  const std::string test = fields.text("test", needs_plain ? "c" : "gtest");
  require_choice(fields, "test", test, needs_plain ? Strings{"c"} : Strings{"c", "gtest"});
  target.has_plain_tests = test == "c";
}

void read_native(const Fields& fields, TargetConfig& target) {
  allow_target_keys(fields, {"harness", "sources", "link", "flags", "cmake_args", "sanitizers", "expected", "corpus",
                             "build", "program", "project", "test", "dictionary", "replayed"});
  read_native_build(fields, target);
  target.harness = fields.paths("harness");
  if (target.harness.empty() && target.program.empty()) {
    throw fields.error("harness", "is missing", "list the files that define LLVMFuzzerTestOneInput");
  }
  target.dictionary = read_path(fields, "dictionary");
  target.replayed = read_path(fields, "replayed");
  target.sources = fields.paths("sources");
  target.link = fields.texts("link");
  target.flags = fields.texts("flags");
  read_build_settings(fields, target);
  for (const auto& type : target.expected) {
    static const RE2 type_name(R"([A-Za-z_:][\w:<>, *]*)");
    if (!RE2::FullMatch(type, type_name)) {
      throw fields.error("expected", "holds " + preview(type) + ", which is no C++ type",
                         "name one such as std::invalid_argument");
    }
  }
}

PropertyConfig read_property(const Fields& properties, const std::string& callable, const Json& value) {
  if (value.is_string()) {
    require_choice(properties, callable, value,
                   {"idempotent", "deterministic", "commutative", "no_mutation", "return_type"});
    return {value, ""};
  }
  if (!value.is_object() || value.size() != 1 || !value.front().is_string()) {
    throw properties.error(callable, "holds something that is no property",
                           R"(write a name, {"round_trip": "inverse"} or {"predicate": "module:name"})");
  }
  require_choice(properties, callable, value.begin().key(), {"round_trip", "predicate"});
  return {value.begin().key(), value.front()};
}

void read_python(const Fields& fields, TargetConfig& target) {
  allow_target_keys(fields, {"module", "path", "expected", "suppress", "exclude", "properties", "objects"});
  target.module = fields.text("module");
  if (!is_module_name(target.module)) {
    throw fields.error("module", "must name a module", "write it as in an import, such as \"shop.scoring\"");
  }
  target.path = fields.paths("path");
  target.suppress = fields.texts("suppress");
  target.exclude = fields.texts("exclude");
  const Fields properties = fields.object("properties");
  for (const auto& callable : properties.keys()) {
    const Json& list = properties.raw(callable);
    for (const Json& value : list.is_array() ? list : Json::array({list})) {
      target.properties[callable].push_back(read_property(properties, callable, value));
    }
  }
  const Fields objects = fields.object("objects");
  for (const auto& name : objects.keys()) {
    const Fields hooks = objects.object(name);
    hooks.allow_only({"factory", "setup", "scenarios", "state_builder", "teardown"});
    target.objects[name] = {hooks.text("factory"), hooks.text("setup"), hooks.texts("scenarios"),
                            hooks.text("state_builder"), hooks.text("teardown")};
  }
}

void read_command(const Fields& fields, TargetConfig& target) {
  allow_target_keys(fields, {"argv", "ok_exit", "build", "env", "corpus", "input"});
  target.argv = read_argv(fields);
  require_choice(fields, "input", fields.text("input", "file"), {"file", "folder"});
  target.takes_folder = fields.text("input") == "folder";
  if (target.takes_folder && !contains(join(target.argv, " "), "{input}"))
    throw fields.error("argv", "has no {input}, and a folder cannot be read from stdin", "add {input} to it");
  target.ok_exit = fields.whole_numbers("ok_exit", 255).value_or(target.ok_exit);
  if (target.ok_exit.empty())
    throw fields.error("ok_exit", "is empty, so every run would fail", "list at least one code");
  target.build = read_build(fields);
  const Fields env = fields.object("env");
  for (const auto& name : env.keys()) {
    static const RE2 variable(R"([A-Za-z_]\w*)");
    if (!RE2::FullMatch(name, variable))
      throw env.error(name, "is no name for a variable", "use letters, digits and '_'");
    target.env[name] = env.text(name);
  }
}

}  // namespace

void read_build_settings(const Fields& fields, TargetConfig& target) {
  target.cmake_args = fields.texts("cmake_args");
  if (!fields.has("sanitizers")) return;
  target.sanitizers = fields.texts("sanitizers");
  for (const auto& name : target.sanitizers) {
    require_choice(fields, "sanitizers", name, {"address", "undefined", "leak", "thread", "memory"});
    for (const auto& other : is_one_of(name, {"thread", "memory"}) ? target.sanitizers : Strings()) {
      if (other == name || other == "undefined") continue;
      throw fields.error("sanitizers",
                         fmt::format("has both {} and {}, which no program can have at once", name, other),
                         "add a second target with the same harness");
    }
  }
}

RunnerConfig read_runner(const std::string& name, const Fields& fields) {
  fields.allow_only({"files", "build", "argv", "junit", "tap", "ignored_files", "holds", "from_script", "in_product"});
  if (const RE2 pattern(fields.text("holds"), RE2::Quiet); !pattern.ok())
    throw fields.error("holds", "is no regular expression: " + pattern.error(), R"(write one such as "^import ava")");
  if (fields.paths("files").empty())
    throw fields.error("files", "is missing", R"(list the files of its tests, such as ["tests/*.c"])");
  return {name,
          fields.paths("files"),
          read_build(fields),
          read_argv(fields),
          read_path(fields, "junit"),
          fields.flag("tap", false),
          fields.flag("ignored_files", true),
          fields.text("holds"),
          fields.flag("from_script", false),
          fields.flag("in_product", false)};
}

TargetConfig read_target(const std::string& name, const Fields& fields) {
  TargetConfig target{.name = name, .kind = fields.text("kind")};
  if (!fields.has("kind")) throw fields.error("kind", "is missing", "set it to native, python or command");
  require_choice(fields, "kind", target.kind, {"native", "python", "command"});
  target.timeout = fields.positive("timeout");
  target.memory_mb = static_cast<std::size_t>(fields.positive("memory_mb").value_or(target.memory_mb));
  target.keep_original = fields.flag("keep_original", true);
  target.tags = fields.texts("tags");
  target.expected = fields.texts("expected");
  target.skip_frames = fields.texts("skip_frames");
  target.corpus = fields.paths("corpus");
  if (target.kind == "native") read_native(fields, target);
  if (target.kind == "python") read_python(fields, target);
  if (target.kind == "command") read_command(fields, target);
  return target;
}

bool is_module_name(const std::string& name) {
  static const RE2 pattern(R"([\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*)");
  return RE2::FullMatch(name, pattern);
}

}  // namespace pawl

#include "store/target_config.hpp"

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

void read_native(const Fields& fields, TargetConfig& target) {
  allow_target_keys(fields, {"harness", "sources", "link", "flags", "cmake_args", "sanitizers", "expected", "corpus"});
  target.harness = fields.paths("harness");
  if (target.harness.empty()) {
    throw fields.error("harness", "is missing", "list the files that define LLVMFuzzerTestOneInput");
  }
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
  allow_target_keys(fields, {"argv", "ok_exit", "build", "env", "corpus"});
  target.argv = fields.texts("argv");
  if (target.argv.empty() || fields.raw("argv").is_string()) {
    throw fields.error("argv", "must list the program and its arguments", R"(write it like ["jq", "-c", "."])");
  }
  target.ok_exit = fields.whole_numbers("ok_exit", 255).value_or(target.ok_exit);
  if (target.ok_exit.empty())
    throw fields.error("ok_exit", "is empty, so every run would fail", "list at least one code");
  target.build = fields.texts("build");
  if (fields.has("build") && fields.raw("build").is_string()) target.build.insert(target.build.begin(), {"sh", "-c"});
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
  if (fields.has("sanitizers")) {
    for (const auto& name : fields.texts("sanitizers")) require_choice(fields, "sanitizers", name, target.sanitizers);
    target.sanitizers = fields.texts("sanitizers");
  }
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

#include "store/manifest_file.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <array>

#include "base/hash.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

constexpr const char* manifest_schema = "pawl.manifest/v1";

Json receipt_json(const Receipt& receipt) {
  Json entries = Json::array();
  for (const auto& site : receipt.entries) entries.push_back({{"file", site.file}, {"function", site.function}});
  Json json{{"entries", entries}};
  if (!receipt.detector.empty()) json["detector"] = receipt.detector;
  if (!receipt.check.empty()) json["check"] = receipt.check;
  if (receipt.cases != 1) json["cases"] = receipt.cases;
  if (!receipt.allowed.empty()) json["allowed"] = receipt.allowed;
  if (!receipt.compiler.empty()) json["compiler"] = receipt.compiler;
  if (!receipt.defines.empty()) json["defines"] = receipt.defines;
  return json;
}

Receipt read_receipt(const Json& json) {
  Receipt receipt{.detector = optional_text(json, "detector"),
                  .check = optional_text(json, "check"),
                  .cases = json.value("cases", 1),
                  .allowed = json.value("allowed", Strings()),
                  .compiler = optional_text(json, "compiler"),
                  .defines = json.value("defines", Strings())};
  for (const Json& site : json.at("entries")) receipt.entries.push_back({site.at("file"), site.at("function")});
  return receipt;
}

constexpr std::array scope_names{"lines", "added_file", "removed_file"};

constexpr std::array<std::pair<const char*, Strings Hunk::*>, 4> hunk_lines{
    {{"above", &Hunk::above}, {"fixed", &Hunk::fixed}, {"buggy", &Hunk::buggy}, {"below", &Hunk::below}}};

Json undo_json(const Undo& undo) {
  Json list = Json::array();
  for (const auto& hunk : undo) {
    Json& json = list.emplace_back(Json{{"file", hunk.file}});
    if (hunk.part > 0) json["part"] = hunk.part;
    if (hunk.scope != Hunk::Scope::lines) json["scope"] = scope_names.at(static_cast<std::size_t>(hunk.scope));
    for (const auto& [name, lines] : hunk_lines) json[name] = hunk.*lines;
    // JSON holds only UTF-8, and other bytes would come back changed.
    if (Json::parse(compact_json(json)) == json) continue;
    json["encoding"] = "base64";
    for (const auto& [name, lines] : hunk_lines) {
      for (Json& line : json[name]) line = to_base64(line.get<std::string>());
    }
  }
  return list;
}

Undo read_undo(const Json& list) {
  Undo undo;
  for (const Json& json : list) {
    const auto* scope = std::ranges::find(scope_names, json.value("scope", "lines"));
    if (scope == scope_names.end()) throw std::invalid_argument("a hunk of its undo has an unknown scope");
    Hunk& hunk = undo.emplace_back(Hunk{.file = json.at("file"),
                                        .scope = static_cast<Hunk::Scope>(scope - scope_names.begin()),
                                        .part = json.value("part", 0)});
    for (const auto& [name, lines] : hunk_lines) {
      for (const std::string line : json.at(name))
        (hunk.*lines).push_back(json.contains("encoding") ? from_base64(line).value() : line);
    }
  }
  return undo;
}

Json symptoms_json(const Symptoms& symptoms) {
  Json list = Json::array();
  for (const auto& symptom : symptoms) {
    Json& json = list.emplace_back(Json{{"case", symptom.test_case}});
    if (symptom.part > 0) json["part"] = symptom.part;
    if (symptom.is_check) json.update({{"check", symptom.check}, {"value", text_or_null(symptom.value)}});
    json["failure"] = signature_json(symptom.failure);
  }
  return list;
}

Symptoms read_symptoms(const Json& list) {
  Symptoms symptoms;
  for (const Json& json : list) {
    symptoms.push_back({json.at("case"), read_signature(json.at("failure")), json.contains("check"),
                        optional_text(json, "check"), optional_text(json, "value"), json.value("part", 0), false});
  }
  return symptoms;
}

Json controls_json(const std::vector<Control>& controls) {
  Json list = Json::array();
  for (const auto& control : controls) {
    list.push_back({{"id", control.id}, {"action", control.action}, {"date", control.date}});
    if (!control.replaces.empty()) list.back()["replaces"] = control.replaces;
    if (!control.unproven.empty()) list.back()["unproven"] = control.unproven;
  }
  return list;
}

Manifest read_manifest(const Json& json) {
  const Json& proof = json.at("proof");
  Manifest manifest{
      {.id = json.at("id"),
       .kind = json.at("kind"),
       .target = optional_text(json, "target"),
       .framework = optional_text(json, "framework"),
       .call = {optional_text(json, "callable"), optional_text(json, "property"), optional_text(json, "file_name")},
       .signature = read_signature(json.at("signature")),
       .test = {json.at("test").at("file"), json.at("test").at("name")},
       .binding = {json.at("binding").at("parts"), json.at("binding").at("files"),
                   json.at("binding").value("binder", 1)},
       .generated = optional_text(json, "generated"),
       .rendered = optional_text(json, "rendered"),
       .receipt = read_receipt(json.at("receipt")),
       .proof = {optional_text(proof, "commit"), proof.at("on_commit"), optional_text(proof, "fix"),
                 read_undo(proof.value("undo", Json::array())), read_symptoms(proof.value("symptoms", Json::array()))},
       .time_limit = json.value("time_limit", 0)}};
  manifest.tags = json.at("tags").get<Strings>();
  manifest.refs = json.value("refs", Strings());
  manifest.basis = json.at("basis").get<std::string>();
  manifest.subject = optional_text(json, "subject");
  if (const Json& witness = json.at("witness"); !witness.is_null()) {
    manifest.witness = {witness.at("file"), witness.at("sha256")};
  }
  if (json.contains("original")) manifest.original = {json["original"].at("sha256"), json["original"].at("base64")};
  for (const Json& control : json.at("controls")) {
    manifest.controls.push_back({control.at("id"), control.at("action"), control.at("date"),
                                 optional_text(control, "replaces"), optional_text(control, "unproven")});
  }
  if (json.contains("retired")) {
    const Json& retired = json["retired"];
    manifest.retired = {retired.at("reason"), retired.at("date"), optional_text(retired, "superseded_by")};
  }
  return manifest;
}

void validate(const Manifest& manifest) {
  const auto require = [](bool holds, const char* problem) {
    if (!holds) throw std::invalid_argument(problem);
  };
  require(is_finding_id(manifest.id), "its id is not fnd_ and 12 hex digits");
  require(is_one_of(manifest.kind, {"native", "python", "command"}), "its kind is unknown");
  require(manifest.adopted() ? manifest.target.empty() && manifest.framework_name() != "command"
                             : is_target_name(manifest.target),
          "its target and its witness do not fit each other");
  require(!manifest.test.name.empty() && manifest.binding.parts.contains("test"), "it binds no test");
  require(!manifest.binding.files.empty(), "it binds no file");
  require(!manifest.retired || !trim(manifest.retired->reason).empty(), "it is retired without a reason");
  require(is_one_of(manifest.receipt.detector, {"", "address", "undefined", "leak", "thread", "memory", "assertion"}),
          "its detector is unknown");
  require(is_one_of(manifest.framework, {"", "c", "input", "catch", "program", "registered", "computed", "project",
                                         "runner", "go", "rust", "javascript"}),
          "its framework is unknown");
  require(!contains(manifest.call.file_name, "/"), "the file name of its input is a path");
  require(manifest.receipt.cases > 0, "it expects no test case to run");
  require(manifest.time_limit >= 0, "its time limit is negative");
  require_relative(manifest.test.file);
  if (manifest.witness) require_relative(manifest.witness->file);
  if (!manifest.signature.file.empty()) require_relative(manifest.signature.file);
  for (const auto& [file, hash] : manifest.binding.files) require_relative(file);
  for (const auto& site : manifest.receipt.entries) require_relative(site.file);
  for (const auto& symptom : manifest.proof.symptoms) {
    if (!symptom.failure.file.empty()) require_relative(symptom.failure.file);
  }
}

}  // namespace

Json signature_json(const Signature& signature) {
  return {{"kind", to_string(signature.kind)},
          {"type", signature.type},
          {"message", signature.message},
          {"file", text_or_null(signature.file)},
          {"line", signature.line > 0 ? Json(signature.line) : Json()},
          {"function", text_or_null(signature.function)},
          {"key", signature.key}};
}

Signature read_signature(const Json& json) {
  const auto* kind = std::ranges::find(failure_kind_names, json.at("kind").get<std::string>());
  if (kind == failure_kind_names.end()) throw std::invalid_argument("the kind of a failure in it is unknown");
  return {static_cast<FailureKind>(kind - failure_kind_names.begin()),
          json.at("type"),
          json.at("message"),
          optional_text(json, "file"),
          json.at("line").is_null() ? 0 : json.at("line").get<int>(),
          optional_text(json, "function"),
          json.at("key")};
}

bool can_be_stored(const Undo& undo) {
  const std::string text = compact_json(undo_json(undo));
  return text.size() <= max_stored_undo && read_undo(Json::parse(text)) == undo;
}

std::string manifest_text(const Manifest& manifest) {
  Json json{{"schema", manifest_schema},
            {"id", manifest.id},
            {"kind", manifest.kind},
            {"target", text_or_null(manifest.target)}};
  if (!manifest.framework.empty()) json["framework"] = manifest.framework;
  if (!manifest.call.file_name.empty()) json["file_name"] = manifest.call.file_name;
  if (!manifest.call.callable.empty()) json["callable"] = manifest.call.callable;
  if (!manifest.call.property.empty()) json["property"] = manifest.call.property;
  if (const auto& retired = manifest.retired) {
    json["retired"] = {
        {"reason", retired->reason}, {"date", retired->date}, {"superseded_by", text_or_null(retired->superseded_by)}};
  }
  if (!manifest.subject.empty()) json["subject"] = manifest.subject;
  if (!manifest.refs.empty()) json["refs"] = manifest.refs;
  json["tags"] = manifest.tags;
  json["signature"] = signature_json(manifest.signature);
  json["basis"] = manifest.basis;
  json["witness"] =
      manifest.witness ? Json{{"file", manifest.witness->file}, {"sha256", manifest.witness->sha256}} : Json();
  json["test"] = {{"file", manifest.test.file}, {"name", manifest.test.name}};
  json["binding"] = {
      {"binder", manifest.binding.binder}, {"parts", manifest.binding.parts}, {"files", manifest.binding.files}};
  if (!manifest.generated.empty()) json["generated"] = manifest.generated;
  if (!manifest.rendered.empty()) json["rendered"] = manifest.rendered;
  if (manifest.time_limit > 0) json["time_limit"] = manifest.time_limit;
  json["receipt"] = receipt_json(manifest.receipt);
  json["proof"] = {{"commit", text_or_null(manifest.proof.commit)}, {"on_commit", manifest.proof.on_commit}};
  if (!manifest.proof.fix.empty()) json["proof"]["fix"] = manifest.proof.fix;
  if (!manifest.proof.undo.empty()) json["proof"]["undo"] = undo_json(manifest.proof.undo);
  if (!manifest.proof.symptoms.empty()) json["proof"]["symptoms"] = symptoms_json(manifest.proof.symptoms);
  json["controls"] = controls_json(manifest.controls);
  if (manifest.original)
    json["original"] = {{"sha256", manifest.original->sha256}, {"base64", manifest.original->base64}};
  return pretty_json(json);
}

Manifest parse_manifest(std::string_view text, const std::string& file) {
  const Json json = parse_json(text, file);
  if (json.is_object() && json.contains("schema") && json["schema"] != manifest_schema) {
    throw Error(fmt::format("{} has the schema {}, which this pawl does not know", file,
                            shorten(compact_json(json["schema"]), 60)),
                "upgrade pawl");
  }
  try {
    std::ignore = json.at("schema");
    Manifest manifest = read_manifest(json);
    validate(manifest);
    return manifest;
  } catch (const std::exception& error) {
    throw Error(fmt::format("{} is not a sound manifest: {}", file, json_problem(error)),
                fmt::format("restore it with `git checkout -- {}`", shell_quote(file)));
  }
}

std::string manifest_path(const Config& config, const std::string& id) { return config.manifests + "/" + id + ".json"; }

bool looks_generated(const Config& config, const std::string& file) {
  static const RE2 name(R"(_[0-9a-f]{12}(_test\.c(pp)?|_test\.sh|\.py|\.input|\.json)$)");
  return is_below(file, config.tests) && !is_below(file, config.manifests) && RE2::PartialMatch(file, name);
}

bool is_regression_file(const Config& config, const std::string& file) {
  return is_below(file, config.manifests) || is_below(file, ".pawl") || looks_generated(config, file) ||
         file == config.tests + "/.gitattributes" || file == config.tests + "/regressions.cmake";
}

Strings manifest_paths(const fs::path& root, const Config& config) {
  const fs::path folder = resolve_inside(root, config.manifests);
  Strings paths;
  if (!fs::exists(folder)) return paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".json")) paths.push_back(config.manifests + "/" + name);
  }
  std::ranges::sort(paths);
  return paths;
}

std::optional<Manifest> load_manifest(const fs::path& root, const Config& config, const std::string& id) {
  const std::string file = manifest_path(config, id);
  const auto text = try_read_file(resolve_inside(root, file), max_manifest_bytes);
  if (!text) return std::nullopt;
  Manifest manifest = parse_manifest(*text, file);
  if (manifest.id != id)
    throw Error(fmt::format("{} holds the manifest of {}", file, manifest.id), "rename it after its ID");
  return manifest;
}

std::optional<std::string> original_input(const Manifest& manifest) {
  if (!manifest.original) return std::nullopt;
  auto bytes = from_base64(manifest.original->base64);
  if (!bytes || sha256(*bytes) != manifest.original->sha256) {
    throw Error(fmt::format("the original input in the manifest of {} does not match its hash", manifest.id),
                "restore the manifest from git");
  }
  return bytes;
}

std::string resolve_id(const std::string& prefix, const Strings& ids) {
  Strings matches;
  for (const auto& id : ids) {
    const bool fits = !prefix.empty() && (id.starts_with(prefix) || id.starts_with("fnd_" + prefix));
    if (fits && !is_in(id, matches)) matches.push_back(id);
  }
  if (matches.size() == 1) return matches.front();
  if (matches.empty()) throw Error(fmt::format("no finding has the ID '{}'", prefix), "`pawl list` shows the IDs");
  throw Error(fmt::format("'{}' starts {} IDs: {}", prefix, matches.size(), shorten(join(matches, ", "), 200)),
              "give more digits");
}

}  // namespace pawl

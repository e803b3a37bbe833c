#include "store/bundles.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

constexpr const char* index_file = ".pawl/index.jsonl";
constexpr const char* card_schema = "pawl.card/v1";
constexpr const char* event_schema = "pawl.event/v1";

std::string in_bundle(const std::string& id, const std::string& name) { return ".pawl/findings/" + id + "/" + name; }

Json card_json(const Finding& finding) {
  return {{"schema", card_schema},
          {"id", finding.id},
          {"kind", finding.kind},
          {"target", text_or_null(finding.target)},
          {"callable", text_or_null(finding.call.callable)},
          {"property", text_or_null(finding.call.property)},
          {"file_name", text_or_null(finding.call.file_name)},
          {"status", to_string(finding.status)},
          {"not_ready", finding.regression == Regression::not_ready},
          {"reason", text_or_null(finding.reason)},
          {"signature", signature_json(finding.signature)},
          {"basis", finding.basis},
          {"inputs", finding.inputs},
          {"messages", finding.messages},
          {"replays", {{"runs", finding.replays}, {"matching", finding.matching_replays}}},
          {"minimized", minimization_json(finding.minimization)},
          {"witness_sha256", sha256(finding.witness)}};
}

Status read_status(const Json& name) {
  for (const Status status : {Status::supported, Status::exploratory, Status::expected}) {
    if (name == to_string(status)) return status;
  }
  throw std::invalid_argument("its status is unknown");
}

Finding read_card(const Json& card) {
  if (card.at("schema") != card_schema) throw std::invalid_argument("this pawl does not know its schema");
  const Json& minimized = card.at("minimized");
  return {.id = card.at("id"),
          .kind = card.at("kind"),
          .target = optional_text(card, "target"),
          .call = {optional_text(card, "callable"), optional_text(card, "property"), optional_text(card, "file_name")},
          .status = read_status(card.at("status")),
          .regression = card.at("not_ready").get<bool>() ? Regression::not_ready : Regression::none,
          .reason = optional_text(card, "reason"),
          .signature = read_signature(card.at("signature")),
          .basis = card.at("basis"),
          .inputs = card.at("inputs"),
          .messages = card.at("messages"),
          .replays = card.at("replays").at("runs"),
          .matching_replays = card.at("replays").at("matching"),
          .minimization = {minimized.at("from_bytes"), minimized.at("runs"), minimized.at("seconds"),
                           minimized.at("stopped")}};
}

std::string event_line(const std::string& id, const std::string& event, const std::string& result,
                       const std::string& reason) {
  return compact_json({{"schema", event_schema},
                       {"time", timestamp()},
                       {"id", id},
                       {"event", event},
                       {"result", result},
                       {"reason", text_or_null(reason)}}) +
         "\n";
}

std::vector<Json> parse_events(std::string_view text, const std::string& file) {
  const std::string hint = file == index_file ? "run `pawl reindex`" : "delete the damaged lines, or the file";
  if (text.empty() || !text.ends_with('\n')) throw Error(file + " is empty or cut short, and is left as it is", hint);
  std::vector<Json> events;
  for (const auto& line : split_lines(text)) {
    auto event = try_parse_json(line);
    if (!event || !event->is_object() || (*event)["schema"] != event_schema || !(*event)["time"].is_string()) {
      throw Error(fmt::format("{}:{} is damaged or from a newer pawl, and is left as it is", file, events.size() + 1),
                  hint);
    }
    events.push_back(std::move(*event));
  }
  return events;
}

Strings names_in(const fs::path& folder) {
  Strings names;
  if (!fs::is_directory(folder)) return names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::optional<std::string> FindingStore::read(const std::string& path) const {
  return try_read_file(resolve_inside(root_, path), 4 * max_witness_bytes);
}

Json minimization_json(const Minimization& minimized) {
  return {{"from_bytes", minimized.from_bytes},
          {"runs", minimized.runs},
          {"seconds", minimized.seconds},
          {"stopped", minimized.stopped}};
}

Strings FindingStore::ids() const {
  Strings names = names_in(resolve_inside(root_, ".pawl/findings"));
  std::erase_if(names, [&](const std::string& id) {
    return !is_finding_id(id) || !fs::exists(root_ / in_bundle(id, "card.json"));
  });
  return names;
}

std::optional<Finding> FindingStore::load(const std::string& id) const {
  const std::string file = in_bundle(id, "card.json");
  const auto text = read(file);
  if (!text) return std::nullopt;
  const Json card = parse_json(*text, file);
  try {
    Finding finding = read_card(card);
    if (finding.id != id) throw std::invalid_argument("it is the card of another finding");
    finding.witness = read(in_bundle(id, "witness")).value_or("");
    finding.log = read(in_bundle(id, "failure.log")).value_or("");
    if (card.at("witness_sha256") != sha256(finding.witness))
      throw std::invalid_argument("its witness does not match its hash");
    return finding;
  } catch (const std::exception& error) {
    throw Error(fmt::format("{} is damaged: {}", file, json_problem(error)),
                "move the bundle's folder away, then save its originals/ again");
  }
}

std::vector<Input> FindingStore::originals(const std::string& id) const {
  std::vector<Input> inputs;
  for (const auto& name : names_in(resolve_inside(root_, in_bundle(id, "originals")))) {
    const std::string file = in_bundle(id, "originals/" + name);
    inputs.push_back({.bytes = read(file).value_or(""), .origin = file});
    if (sha256(inputs.back().bytes) != name)
      throw Error(file + " does not match its hash", "restore or delete that file");
  }
  return inputs;
}

std::vector<Json> FindingStore::results(const std::string& id) const {
  const std::string file = in_bundle(id, "events.jsonl");
  const auto text = read(file);
  return text ? parse_events(*text, file) : std::vector<Json>();
}

void FindingStore::add(Transaction& transaction, const Finding& finding) {
  std::optional<Finding> stored;
  try {
    stored = load(finding.id);
  } catch (const Error& error) {
    warnings_.push_back(error.describe());
    return;
  }
  // A finding that has its regression keeps the evidence from which that was made.
  Finding card = stored && finding.regression == Regression::known ? *stored : finding;
  card.inputs = stored ? stored->inputs : 0;
  for (const auto& message : stored ? stored->messages : Strings()) {
    if (!is_in(message, card.messages)) card.messages.push_back(message);
  }
  for (const auto& message : finding.messages) {
    if (!is_in(message, card.messages)) card.messages.push_back(message);
  }
  card.messages.resize(std::min(card.messages.size(), max_card_messages));

  Strings kept = names_in(resolve_inside(root_, in_bundle(finding.id, "originals")));
  std::size_t repeats = 0;
  for (const auto& original : finding.originals) {
    const std::string hash = sha256(original);
    if (is_in(hash, kept)) {
      ++repeats;
    } else if (kept.size() < max_stored_originals) {
      transaction.write(in_bundle(finding.id, "originals/" + hash), original);
      kept.push_back(hash);
    }
  }
  card.inputs = std::max(finding.inputs, card.inputs + finding.inputs - repeats);
  if (!card.log.empty()) transaction.write(in_bundle(finding.id, "failure.log"), card.log);
  transaction.write(in_bundle(finding.id, "witness"), card.witness);
  transaction.write(in_bundle(finding.id, "card.json"), pretty_json(card_json(card)));
  const std::string line = event_line(finding.id, "found", std::string(to_string(finding.regression)), finding.reason);
  append_events(transaction, in_bundle(finding.id, "events.jsonl"), line);
  new_events_ += line;
}

void FindingStore::record(Transaction& transaction, const std::string& id, const std::string& event,
                          const Judgement& judgement) {
  const std::string line =
      event_line(id, event, std::string(to_string(judgement.verdict)), judgement.reason.describe());
  append_events(transaction, in_bundle(id, "events.jsonl"), line);
  new_events_ += line;
}

void FindingStore::append_events(Transaction& transaction, const std::string& path, const std::string& lines) {
  const auto before = read(path);
  try {
    if (before) parse_events(*before, path);
  } catch (const Error& error) {
    warnings_.push_back(error.describe());
    return;
  }
  transaction.write(path, before.value_or("") + lines);
}

void FindingStore::flush_index(Transaction& transaction) {
  if (!new_events_.empty()) append_events(transaction, index_file, std::exchange(new_events_, ""));
}

void FindingStore::check_index() {
  try {
    if (const auto text = read(index_file)) parse_events(*text, index_file);
  } catch (const Error& error) {
    warnings_.push_back(error.describe());
  }
}

std::size_t FindingStore::rebuild_index() {
  Transaction transaction(root_);
  std::vector<Json> events;
  for (const auto& id : names_in(resolve_inside(root_, ".pawl/findings"))) {
    try {
      append(events, results(id));
    } catch (const Error& error) {
      warnings_.push_back(error.describe());
    }
  }
  std::ranges::stable_sort(events, {}, [](const Json& event) { return event.at("time").get<std::string>(); });
  std::string text;
  for (const auto& event : events) text += compact_json(event) + "\n";
  if (const auto old = read(index_file); old && old != text) {
    transaction.write(fmt::format(".pawl/index.{}.old", sha256(*old).substr(0, 8)), *old);
  }
  if (text.empty()) {
    transaction.remove(index_file);
  } else {
    transaction.write(index_file, text);
  }
  transaction.commit();
  return events.size();
}

}  // namespace pawl

#include "tree/secrets.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include "base/paths.hpp"

namespace pawl {
namespace {

Strings settings_around(const Workspace& checkout) {
  Strings settings;
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  for (const auto& path : checkout.repository().ignored) {
    const fs::path file = checkout.top / path;
    const bool holds_settings = file.filename().native().starts_with('.') || extension_of(path) == "env";
    std::error_code no_file;
    if (holds_settings && fs::file_size(file, no_file) < mebibyte && ::access(file.c_str(), R_OK) == 0)
      append(settings, split_lines(clean_text(read_file(file))));
  }
  return settings;
}

}  // namespace

const Secrets& Secrets::of(const Workspace& checkout) {
  static const Secrets secrets(settings_around(checkout));
  return secrets;
}

Secrets::Secrets(const Strings& settings) {
  static const RE2 setting(R"((?s)([^=]*)=\s*["']?(.*?)["']?\s*)", RE2::Latin1);
  static const RE2 telling_name("(?i)token|secret|key|pass|auth|credential|pin$|^home$|^user$", RE2::Latin1);
  static const RE2 password_in_url(R"(://[^/:@]*:([^/@]+)@)", RE2::Latin1);
  for (const auto& line : settings) {
    std::string name;
    std::string value;
    if (!RE2::FullMatch(line, setting, &name, &value)) continue;
    // Shorter values, such as "1" and "true", stand in any message by chance.
    const std::size_t shortest = RE2::PartialMatch(name, telling_name) ? 3 : 6;
    Strings forms = split_lines(value);
    if (std::string password; RE2::PartialMatch(value, password_in_url, &password)) forms.push_back(password);
    for (const auto& form : Strings(forms))
      append(forms, Strings{mask_values(form), mask_addresses(form), printable(form), replace_all(form, "\\", "\\\\")});
    std::ranges::copy_if(forms, std::back_inserter(values_),
                         [&](const std::string& form) { return form.size() >= shortest; });
  }
  std::ranges::sort(values_, std::greater(),
                    [](const std::string& value) { return std::pair(value.size(), std::string_view(value)); });
  values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
}

std::string Secrets::hide(std::string text) const {
  constexpr std::size_t unmistakable = 8;
  const auto hide_from = [&](const std::string& value, std::size_t least) {
    const std::string_view start = std::string_view(value).substr(0, least);
    for (auto at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
      const std::size_t length = std::ranges::mismatch(value, std::string_view(text).substr(at)).in1 - value.begin();
      const bool is_word = (at == 0 || !is_word_char(text[at - 1])) && !is_word_char(text[at + length]);
      if (length >= unmistakable || is_word) text.replace(at, length, "*");
    }
  };
  for (const auto& value : values_) hide_from(value, value.size());
  // A message may cut a long one short. Paths start alike by nature.
  for (const auto& value : values_) {
    if (value.size() > 2 * unmistakable && !value.starts_with('/')) hide_from(value, 2 * unmistakable);
  }
  return text;
}

Signature Secrets::hide(Signature failure) const {
  failure.message = hide(std::move(failure.message));
  return failure;
}

}  // namespace pawl

#include "store/first_config.hpp"

namespace pawl {

void place_regressions_beside_tests(const fs::path& root, Config& config) {
  // JavaScript's runners are often told to load all that is below test/.
  for (const char* reason_to_stay : {config_file, "tests", "package.json"}) {
    if (fs::exists(root / reason_to_stay)) return;
  }
  Strings folders;
  std::error_code absent;
  for (const char* above : {"", "src"}) {
    for (const auto& package : fs::directory_iterator(root / above, absent)) {
      for (const char* name : {"test", "tests"}) {
        if (fs::exists(package.path() / "__init__.py", absent))
          folders.push_back(fs::path(above) / package.path().filename() / name);
      }
    }
  }
  // The last one wins.
  std::ranges::sort(folders, std::greater());
  append(folders, Strings{"spec", "test"});
  for (const std::string& folder : folders) {
    if (!fs::is_directory(root / folder)) continue;
    config.tests = folder + "/regressions";
    config.manifests = config.tests + "/manifests";
  }
}

std::string first_config_text(const Config& config, const Json& settings) {
  Json json{{"schema", "pawl.config/v1"}};
  if (config.tests != Config().tests) json.update({{"tests", config.tests}, {"manifests", config.manifests}});
  json.update(settings);
  return json.dump(2) + "\n";
}

bool write_first_config(Transaction& transaction, const fs::path& root, const Config& config, const Json& settings) {
  if (fs::exists(root / config_file) || (settings.empty() && config.tests == Config().tests)) return false;
  transaction.write(config_file, first_config_text(config, settings));
  return true;
}

}  // namespace pawl

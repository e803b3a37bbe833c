#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// What has changed around tests. A fixture, a plugin or a setting of the runner or the build can steer a test past
/// its bug in more ways than a binding or a receipt can hold.
class Surroundings {
 public:
  explicit Surroundings(const Services& services) : services_(services) {}

  /// Whether a file differs from `base` that a test could use without importing or compiling it.
  bool has_changed_data(const std::string& base);

  /// The files that can reach the test, that are not the product's, and whose meaning differs from that in `base`.
  /// `loaded` is what a run of the test used.
  Strings changed_for(const Manifest& regression, const std::map<std::string, std::string>& loaded,
                      const std::string& base);

 private:
  const std::set<std::string>& changed_since(const std::string& base);
  bool means_the_same(const Manifest& regression, const std::string& file, const std::string& base);

  const Services& services_;
  std::map<std::string, std::set<std::string>> changed_;
  std::map<std::string, std::optional<Config>> configs_;
  std::map<Strings, bool> same_;
};

/// Whether a file that a run loaded belongs to the product: it stands in the same top folder as the bug, or such a file
/// asked for it. Anything else may be a helper, whatever it is called.
bool is_product_file(const std::string& file, const Manifest& regression,
                     const std::map<std::string, std::string>& loaded, const Layout& layout);

}  // namespace pawl

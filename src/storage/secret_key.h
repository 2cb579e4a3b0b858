#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace firn::storage {

/// The key that encrypts the values of secrets, with libsodium's XSalsa20-Poly1305. It is made when the first value is
/// encrypted, and kept in a file of the data directory. Safe to call from any thread.
class SecretKey {
 public:
  /// Without a data directory, the key lasts as long as this object.
  explicit SecretKey(const std::filesystem::path& data_directory);

  /// Returns the value encrypted under a fresh nonce, as Base64.
  std::string encrypt(std::string_view value);
  /// Throws if the key is lost, or is not the one that encrypted the value.
  std::string decrypt(std::string_view ciphertext);
  /// Writes the key's file into a backup's folder, if there is a key.
  void copy_to(const std::filesystem::path& folder);

 private:
  /// Returns the key, or an empty string if there is none yet. The caller holds the mutex.
  const std::string& load();

  std::filesystem::path directory_;
  std::mutex mutex_;
  std::string key_;
};

}  // namespace firn::storage

#include "storage/secret_key.h"

#include <sodium.h>

#include "base/base64.h"
#include "base/error.h"
#include "base/file.h"

namespace firn::storage {

namespace {

constexpr const char* kKeyFile = "SECRET_KEY";

unsigned char* as_octets(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* as_octets(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

/// The file gets its name only when it is whole, so that a crash cannot leave half a key.
void write_key(const std::filesystem::path& folder, std::string_view key) {
  const File file(folder / (std::string(kKeyFile) + ".new"), File::Mode::Replace);
  std::error_code problem;
  std::filesystem::permissions(file.path(), std::filesystem::perms::owner_read | std::filesystem::perms::owner_write,
                               problem);
  if (problem) throw disk_error(problem);
  file.write_at(0, key);
  file.sync();
  std::filesystem::rename(file.path(), folder / kKeyFile, problem);
  if (problem) throw disk_error(problem);
  sync_folder(folder);
}

}  // namespace

SecretKey::SecretKey(const std::filesystem::path& data_directory)
    : directory_(data_directory.empty() ? data_directory : std::filesystem::absolute(data_directory)) {}

const std::string& SecretKey::load() {
  if (sodium_init() < 0) throw Error(errc::kResource, "The system gave no random numbers.");
  if (!key_.empty() || directory_.empty() || !std::filesystem::exists(directory_ / kKeyFile)) return key_;
  std::string stored = File(directory_ / kKeyFile, File::Mode::Read).read_all();
  if (stored.size() != crypto_secretbox_KEYBYTES) throw damaged_file(directory_ / kKeyFile, "does not hold a key");
  key_ = std::move(stored);
  return key_;
}

std::string SecretKey::encrypt(std::string_view value) {
  const std::scoped_lock lock(mutex_);
  if (load().empty()) {
    std::string key(crypto_secretbox_KEYBYTES, '\0');
    crypto_secretbox_keygen(as_octets(key));
    if (!directory_.empty()) write_key(directory_, key);
    key_ = std::move(key);
  }
  std::string nonce(crypto_secretbox_NONCEBYTES, '\0');
  randombytes_buf(nonce.data(), nonce.size());
  std::string box(crypto_secretbox_MACBYTES + value.size(), '\0');
  crypto_secretbox_easy(as_octets(box), as_octets(value), value.size(), as_octets(nonce), as_octets(key_));
  return base64_encode(nonce + box);
}

std::string SecretKey::decrypt(std::string_view ciphertext) {
  constexpr std::size_t kOverhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;
  const std::scoped_lock lock(mutex_);
  const std::string bytes = base64_decode(ciphertext).value_or("");
  if (!load().empty() && bytes.size() >= kOverhead) {
    const std::string_view box = std::string_view(bytes).substr(crypto_secretbox_NONCEBYTES);
    std::string value(bytes.size() - kOverhead, '\0');
    if (crypto_secretbox_open_easy(as_octets(value), as_octets(box), box.size(), as_octets(bytes), as_octets(key_)) ==
        0)
      return value;
  }
  throw Error(errc::kResource,
              "The secret cannot be decrypted, since the data directory's file SECRET_KEY is missing or was replaced. "
              "Restore that file, or set the secret's value again.");
}

void SecretKey::copy_to(const std::filesystem::path& folder) {
  const std::scoped_lock lock(mutex_);
  if (!load().empty()) write_key(folder, key_);
}

}  // namespace firn::storage

#include "storage/stage_folders.h"

#include <sodium.h>

#include <charconv>
#include <set>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "base/uuid.h"
#include "workers/worker.h"

namespace firn::storage {

namespace fs = std::filesystem;

StageFolders::StageFolders(const fs::path& data_directory)
    : temporary_(data_directory.empty()),
      root_(fs::weakly_canonical(temporary_ ? fs::temp_directory_path() / ("firn-stages-" + random_uuid())
                                            : fs::absolute(data_directory) / "stages")) {
  std::error_code ignored;
  fs::remove_all(working(), ignored);
}

StageFolders::~StageFolders() {
  std::error_code ignored;
  if (temporary_) fs::remove_all(root_, ignored);
}

void StageFolders::adopt_named_folders(
    const std::function<std::optional<ObjectId>(const std::string&)>& owner_of) const {
  constexpr std::string_view kPrefix = "user-";
  std::error_code missing;
  const std::vector<fs::path> folders(fs::directory_iterator(root_, missing), {});
  for (const fs::path& folder : folders) {
    const std::string name = folder.filename().string();
    if (!name.starts_with(kPrefix)) continue;
    const std::optional<ObjectId> owner = owner_of(hex_decode(name.substr(kPrefix.size())).value_or(""));
    const fs::path target = owner ? of(*owner) : root_ / ("dropped-" + name);
    std::error_code problem;
    fs::rename(folder, target, problem);
    if (problem) throw Error(errc::kResource, "Cannot move '" + folder.string() + "': " + problem.message() + '.');
  }
}

void StageFolders::sweep(const std::function<bool(ObjectId)>& is_known) const {
  std::error_code tried_again_later;
  std::vector<fs::path> orphans;
  for (fs::directory_iterator entry(root_, tried_again_later), end; entry != end; entry.increment(tried_again_later)) {
    const std::string name = entry->path().filename().string();
    std::int64_t id = 0;
    std::from_chars(name.data(), name.data() + name.size(), id);
    if (id > 0 && !is_known(ObjectId{id})) orphans.push_back(entry->path());
  }
  for (const fs::path& orphan : orphans) fs::remove_all(orphan, tried_again_later);
}

std::string StageFolders::keep_import(const fs::path& file) const {
  const std::string bytes = File(file, File::Mode::Read).read_all();
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  std::string digest = hex_encode(hash);
  const fs::path folder = root_ / workers::kImportsFolder;
  fs::create_directories(folder);
  const File copy(folder / random_uuid(), File::Mode::Replace);
  copy.write_at(0, bytes);
  copy.sync();
  fs::rename(copy.path(), folder / digest);
  sync_folder(folder);
  sync_folder(root_);
  return digest;
}

void StageFolders::sweep_imports(const catalog::Catalog& catalog) const {
  std::set<std::string> used;
  const auto add = [&](const auto* routine) {
    if (routine == nullptr) return;
    for (const catalog::Overload& overload : routine->overloads) {
      for (const catalog::Import& file : overload.imports) used.insert(file.digest);
    }
  };
  for (const auto* objects : {&catalog.objects(), &catalog.dropped()}) {
    for (const auto& [id, object] : *objects) {
      add(std::get_if<catalog::Function>(object.get()));
      add(std::get_if<catalog::Procedure>(object.get()));
    }
  }
  std::error_code tried_again_later;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / workers::kImportsFolder, tried_again_later)) {
    if (!used.contains(entry.path().filename())) fs::remove(entry.path(), tried_again_later);
  }
}

}  // namespace firn::storage

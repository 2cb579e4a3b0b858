#include "connectors/sink_writer.h"

#include "base/strings.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::connectors {

std::string standard_json(const Value& value, const Type& type) {
  std::string text = value_json(value, type);
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string) {
      for (const std::string_view word : {"undefined", "NaN", "Infinity", "-Infinity"}) {
        if (text[i] != word.front() || text.compare(i, word.size(), word) != 0) continue;
        const std::string standard = word == json::kUndefined ? std::string(json::kNull) : json::string(word);
        text.replace(i, word.size(), standard);
        i += standard.size() - 1;
        break;
      }
    }
  }
  return text;
}

}  // namespace firn::connectors

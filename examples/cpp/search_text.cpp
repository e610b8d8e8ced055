// Find the paragraphs of a text file that are nearest in meaning to a question, as ../search_text.py does.
//
//     python prepare.py minilm minilm.pt
//     search_text minilm.pt "How do I install it?" README.md
//
// The model was traced in Python, and carries its vocabulary. The tokenizer here is BERT's for ASCII text: other
// letters keep their case and accents, so words with them may be unknown to the model.
#include <torch/script.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <unordered_map>

using torch::Tensor;

constexpr size_t kBatch = 16, kWords = 120, kTokens = 256, kTop = 3;

struct Passage {
  int line;
  std::string text;
  std::vector<int64_t> tokens;
};

class Tokenizer {
 public:
  // A piece on each line.
  explicit Tokenizer(const std::string& vocabulary) {
    std::istringstream lines(vocabulary);
    for (std::string piece; std::getline(lines, piece);) numbers_.emplace(piece, numbers_.size());
    TORCH_CHECK(numbers_.contains("[UNK]"), "The model has no vocabulary. Write it with prepare.py.");
  }

  std::vector<int64_t> operator()(const std::string& text) const {
    std::string spaced;
    for (unsigned char letter : text)
      spaced += std::ispunct(letter) ? std::string{' ', char(letter), ' '} : std::string(1, std::tolower(letter));
    std::istringstream words(spaced);
    std::vector<int64_t> tokens{numbers_.at("[CLS]")};
    for (std::string word; words >> word;) add_pieces(word, tokens);
    tokens.resize(std::min(tokens.size(), kTokens - 1));
    return tokens.push_back(numbers_.at("[SEP]")), tokens;
  }

 private:
  // The longest piece that begins the word, then the longest that goes on from there, and so on.
  void add_pieces(const std::string& word, std::vector<int64_t>& tokens) const {
    const size_t before = tokens.size();
    for (size_t start = 0, length; start < word.size(); start += length) {
      const auto piece = [&] { return (start ? "##" : "") + word.substr(start, length); };
      for (length = word.size() > 100 ? 0 : word.size() - start; length && !numbers_.contains(piece());) --length;
      if (!length) return tokens.resize(before), tokens.push_back(numbers_.at("[UNK]"));
      tokens.push_back(numbers_.at(piece()));
    }
  }

  std::unordered_map<std::string, int64_t> numbers_;
};

// Long paragraphs come in pieces, since the model reads only so far.
std::vector<Passage> passages_in(const char* path) {
  std::ifstream file(path);
  TORCH_CHECK(file, "Cannot read ", path, ".");
  std::vector<Passage> found;
  size_t count = 0;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line.substr(++number == 1 && line.starts_with("\xef\xbb\xbf") ? 3 : 0));
    bool is_blank = true;
    for (std::string word; words >> word; is_blank = false) {
      count++ % kWords ? void(found.back().text += " " + word) : found.push_back({number, word});
    }
    if (is_blank) count = 0;
  }
  TORCH_CHECK(!found.empty(), path, " holds no text.");
  return found;
}

Tensor embed(torch::jit::Module& model, torch::ArrayRef<Passage> batch) {
  size_t longest = 0;
  for (const Passage& each : batch) longest = std::max(longest, each.tokens.size());
  const Tensor tokens = torch::zeros({int64_t(batch.size()), int64_t(longest)}, torch::kLong);
  for (size_t row = 0; row < batch.size(); ++row) std::ranges::copy(batch[row].tokens, tokens[row].data_ptr<int64_t>());
  return model.forward({tokens, (tokens != 0).to(torch::kLong)}).toTensor();
}

int main(int count, char** arguments) try {
  TORCH_CHECK(count == 4, "Usage: search_text MODEL QUESTION FILE");
  torch::jit::ExtraFilesMap extras{{"vocab.txt", ""}};
  torch::jit::Module model = torch::jit::load(arguments[1], std::nullopt, extras);
  const Tokenizer tokenize(extras["vocab.txt"]);
  std::vector<Passage> passages = passages_in(arguments[3]);
  for (Passage& each : passages) each.tokens = tokenize(each.text);
  // Neighbours of like length need little padding.
  std::ranges::stable_sort(passages, {}, [](const Passage& each) { return each.tokens.size(); });

  const c10::InferenceMode serving;
  std::vector<Tensor> vectors;
  for (size_t first = 0; first < passages.size(); first += kBatch) {
    vectors.push_back(embed(model, {&passages[first], std::min(kBatch, passages.size() - first)}));
  }
  const Tensor question = embed(model, Passage{0, "", tokenize(arguments[2])})[0];
  const auto [scores, best] = torch::cat(vectors).mv(question).topk(std::min(kTop, passages.size()));
  for (int64_t k = 0; k < best.size(0); ++k) {
    const Passage& found = passages[best[k].item<int64_t>()];
    std::cout << std::fixed << std::setprecision(2) << scores[k].item<double>() << "  " << arguments[3] << ":"
              << found.line << "\n      "
              << found.text.substr(0, found.text.size() > 110 ? found.text.rfind(' ', 110) : 110) << "\n";
  }
} catch (const c10::Error& error) {
  std::cerr << error.what_without_backtrace() << "\n";
  return 1;
}

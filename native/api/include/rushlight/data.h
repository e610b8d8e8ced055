// Data sets, their transforms, samplers and loaders.
#pragma once

#include <chrono>

#include "rushlight/arg.h"

namespace torch::data {

namespace example {
using NoTarget = void;
}

template <class Data = Tensor, class Target = Tensor>
struct Example {
  using DataType = Data;
  using TargetType = Target;

  Example() = default;
  Example(Data data, Target target) : data(std::move(data)), target(std::move(target)) {}

  Data data;
  Target target;
};

template <class Data>
struct Example<Data, example::NoTarget> {
  using DataType = Data;
  using TargetType = example::NoTarget;

  Example() = default;
  Example(Data data) : data(std::move(data)) {}
  operator Data&() { return data; }
  operator const Data&() const { return data; }

  Data data;
};

using TensorExample = Example<Tensor, example::NoTarget>;

namespace transforms {

template <class InputBatch, class OutputBatch>
struct BatchTransform {
  using InputBatchType = InputBatch;
  using OutputBatchType = OutputBatch;

  virtual ~BatchTransform() = default;
  virtual OutputBatch apply_batch(InputBatch batch) = 0;
};

template <class Input, class Output>
struct Transform : BatchTransform<std::vector<Input>, std::vector<Output>> {
  using InputType = Input;
  using OutputType = Output;

  virtual Output apply(Input input) = 0;
  std::vector<Output> apply_batch(std::vector<Input> batch) override {
    std::vector<Output> made;
    made.reserve(batch.size());
    for (Input& each : batch) made.push_back(apply(std::move(each)));
    return made;
  }
};

// Changes the data of an example, and leaves its target.
template <class Target = Tensor>
struct TensorTransform : Transform<Example<Tensor, Target>, Example<Tensor, Target>> {
  virtual Tensor operator()(Tensor input) = 0;
  Example<Tensor, Target> apply(Example<Tensor, Target> input) override {
    return input.data = (*this)(std::move(input.data)), input;
  }
};

template <class Target = Tensor>
struct TensorLambda : TensorTransform<Target> {
  explicit TensorLambda(std::function<Tensor(Tensor)> function) : function(std::move(function)) {}
  Tensor operator()(Tensor input) override { return function(std::move(input)); }

  std::function<Tensor(Tensor)> function;
};

// A mean and a deviation for each channel of an image, or one for all.
template <class Target = Tensor>
struct Normalize : TensorTransform<Target> {
  Normalize(ArrayRef<double> mean, ArrayRef<double> stddev)
      : mean(tensor(mean, kFloat32).view({-1, 1, 1})), stddev(tensor(stddev, kFloat32).view({-1, 1, 1})) {}
  Tensor operator()(Tensor input) override { return input.sub(mean).div(stddev); }

  Tensor mean, stddev;
};

template <class Input, class Output = Input>
struct Lambda : Transform<Input, Output> {
  explicit Lambda(std::function<Output(Input)> function) : function(std::move(function)) {}
  Output apply(Input input) override { return function(std::move(input)); }

  std::function<Output(Input)> function;
};

template <class Input, class Output = Input>
struct BatchLambda : BatchTransform<Input, Output> {
  explicit BatchLambda(std::function<Output(Input)> function) : function(std::move(function)) {}
  Output apply_batch(Input batch) override { return function(std::move(batch)); }

  std::function<Output(Input)> function;
};

template <class T, class Batch = std::vector<T>>
using Collation = BatchTransform<Batch, T>;
template <class T, class Batch = std::vector<T>>
using Collate = BatchLambda<Batch, T>;

template <class T = Example<>>
struct Stack : Collation<T> {
  T apply_batch(std::vector<T> examples) override {
    const auto stacked = [&](Tensor T::* part) {
      std::vector<Tensor> parts;
      for (T& each : examples) parts.push_back(std::move(each.*part));
      return stack(parts);
    };
    if constexpr (std::is_same_v<T, TensorExample>) {
      return stacked(&T::data);
    } else {
      return {stacked(&T::data), stacked(&T::target)};
    }
  }
};

}  // namespace transforms

namespace datasets {

template <class Source, class Transform>
class MapDataset;

template <class Self, class Batch = std::vector<Example<>>, class BatchRequest = ArrayRef<size_t>>
class BatchDataset {
 public:
  using SelfType = Self;
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;

  virtual ~BatchDataset() = default;
  virtual Batch get_batch(BatchRequest request) = 0;
  virtual std::optional<size_t> size() const = 0;

  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) & {
    return {static_cast<Self&>(*this), std::move(transform)};
  }
  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) && {
    return {static_cast<Self&&>(*this), std::move(transform)};
  }
};

template <class Self, class SingleExample = Example<>>
class Dataset : public BatchDataset<Self, std::vector<SingleExample>> {
 public:
  using ExampleType = SingleExample;

  virtual SingleExample get(size_t index) = 0;
  std::vector<SingleExample> get_batch(ArrayRef<size_t> indices) override {
    std::vector<SingleExample> batch;
    batch.reserve(indices.size());
    for (size_t index : indices) batch.push_back(get(index));
    return batch;
  }
};

template <class Source, class Transform>
class MapDataset : public BatchDataset<MapDataset<Source, Transform>, typename Transform::OutputBatchType,
                                       typename Source::BatchRequestType> {
 public:
  MapDataset(Source dataset, Transform transform) : dataset_(std::move(dataset)), transform_(std::move(transform)) {}
  typename Transform::OutputBatchType get_batch(typename Source::BatchRequestType request) override {
    return transform_.apply_batch(dataset_.get_batch(std::move(request)));
  }
  std::optional<size_t> size() const override { return dataset_.size(); }
  const Source& dataset() const { return dataset_; }
  const Transform& transform() const { return transform_; }

 private:
  Source dataset_;
  Transform transform_;
};

// Its examples are the entries of a tensor.
struct RUSHLIGHT_API TensorDataset : Dataset<TensorDataset, TensorExample> {
  explicit TensorDataset(Tensor tensor);
  explicit TensorDataset(const std::vector<Tensor>& tensors) : TensorDataset(stack(tensors)) {}
  TensorExample get(size_t index) override;
  std::optional<size_t> size() const override { return tensor.size(0); }

  Tensor tensor;
};

// Reads the four uncompressed IDX files in `root`. Images are (1, 28, 28), from 0 to 1.
class RUSHLIGHT_API MNIST : public Dataset<MNIST> {
 public:
  enum class Mode { kTrain, kTest };

  explicit MNIST(const std::string& root, Mode mode = Mode::kTrain);
  Example<> get(size_t index) override;
  std::optional<size_t> size() const override { return images_.size(0); }
  bool is_train() const { return mode_ == Mode::kTrain; }
  const Tensor& images() const { return images_; }
  const Tensor& targets() const { return targets_; }

 private:
  Mode mode_;
  Tensor images_, targets_;
};

}  // namespace datasets

using datasets::BatchDataset, datasets::Dataset;

namespace samplers {

template <class BatchRequest = std::vector<size_t>>
class Sampler {
 public:
  using BatchRequestType = BatchRequest;

  virtual ~Sampler() = default;
  virtual void reset(std::optional<size_t> new_size) = 0;
  // Nothing, once the epoch is over.
  virtual std::optional<BatchRequest> next(size_t batch_size) = 0;
};

class RUSHLIGHT_API SequentialSampler : public Sampler<> {
 public:
  explicit SequentialSampler(size_t size) : size_(size) {}
  void reset(std::optional<size_t> new_size = {}) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  size_t index() const { return index_; }

 protected:
  size_t size_, index_ = 0;
};

class RUSHLIGHT_API RandomSampler : public SequentialSampler {
 public:
  explicit RandomSampler(int64_t size);
  void reset(std::optional<size_t> new_size = {}) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;

 private:
  Tensor order_;
};

}  // namespace samplers

// Batches are made on the thread that asks for them, and so in order, whatever the last four say.
struct DataLoaderOptions {
  DataLoaderOptions(size_t batch_size = 1) : batch_size_(batch_size) {}
  TORCH_ARG(size_t, batch_size);
  TORCH_ARG(bool, drop_last) = false;
  TORCH_ARG(size_t, workers) = 0;
  TORCH_ARG(std::optional<size_t>, max_jobs);
  TORCH_ARG(std::optional<std::chrono::milliseconds>, timeout);
  TORCH_ARG(bool, enforce_ordering) = true;
};

template <class Dataset, class Sampler>
class StatelessDataLoader {
 public:
  using BatchType = typename Dataset::BatchType;

  // All that have not reached the end share the loader's place.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = BatchType;
    using difference_type = std::ptrdiff_t;

    StatelessDataLoader* loader = nullptr;

    BatchType& operator*() const {
      TORCH_CHECK(!has_ended(), "This iterator is past the loader's last batch.");
      return *loader->batch_;
    }
    BatchType* operator->() const { return &**this; }
    Iterator& operator++() { return **this, loader->advance(), *this; }
    bool operator==(const Iterator& other) const { return has_ended() == other.has_ended(); }
    bool has_ended() const { return !loader || !loader->batch_; }
  };

  StatelessDataLoader(Dataset dataset, Sampler sampler, DataLoaderOptions options)
      : dataset_(std::move(dataset)), sampler_(std::move(sampler)), options_(options) {
    TORCH_CHECK(options.batch_size() > 0, "A loader's batch_size must be positive.");
  }

  Iterator begin() { return sampler_.reset(std::nullopt), advance(), Iterator{this}; }
  Iterator end() { return {}; }
  const DataLoaderOptions& options() const { return options_; }

 private:
  void advance() {
    const auto request = sampler_.next(options_.batch_size());
    batch_.reset();
    if (request && (!options_.drop_last() || request->size() == options_.batch_size()))
      batch_.emplace(dataset_.get_batch(*request));
  }

  Dataset dataset_;
  Sampler sampler_;
  DataLoaderOptions options_;
  std::optional<BatchType> batch_;
};

template <class Dataset, class Sampler, class = typename Sampler::BatchRequestType>
auto make_data_loader(Dataset dataset, Sampler sampler, DataLoaderOptions options) {
  return std::make_unique<StatelessDataLoader<Dataset, Sampler>>(std::move(dataset), std::move(sampler), options);
}

template <class Sampler = samplers::RandomSampler, class Dataset>
auto make_data_loader(Dataset dataset, DataLoaderOptions options = {}) {
  const std::optional<size_t> size = dataset.size();
  TORCH_CHECK(size, "make_data_loader: a data set without a size needs a sampler. Pass one.");
  return make_data_loader(std::move(dataset), Sampler(*size), options);
}

}  // namespace torch::data

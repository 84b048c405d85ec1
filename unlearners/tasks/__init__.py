"""What a model is trained to do. A new task is one folder here, and one line in `TASKS`."""

from unlearners.tasks.base import Metric, Task
from unlearners.tasks.classification import Classification
from unlearners.tasks.regression import Regression

__all__ = ["TASKS", "Metric", "Task"]

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), Regression())}

"""The two models: a linear ranker for each voice, and the gate's logistic regression."""

from collections import Counter

import numpy as np
from scipy.optimize import minimize

from benchmarks.fit.examples import SIGNALS, Example
from citemem.search.lexical.signals import VOICES

FAMILIES = (VOICES, ("user", "user_to_agent"), ("reply", "agent_reply"), *zip(VOICES))
"""A voice's weights are the sum of those of its families, so rare voices follow the others."""
PENALTIES = np.array([0.0015, 0.015, 0.015, *[0.012] * len(VOICES)])[:, None]
MEMBERS = np.array([[voice in family for family in FAMILIES] for voice in VOICES], float)
ENTRY_WEIGHT = 1.0
"""What being an entry is worth. Too few are labelled to fit it."""
RIVALS_ALLOWED = 3
"""The loss grows little until about so many others rank above the evidence."""
GIVING_UP = 0.15
"""The loss flattens out for evidence that is far behind, which no weights would bring in."""


class Examples:
    """All candidates in one matrix. Each set counts by its share, whatever its size."""

    def __init__(self, examples: list[Example], shares: dict[str, float]) -> None:
        self.examples = examples
        counts = Counter(each.set for each in examples)
        used = [each for each in examples if each.is_evidence.any()]
        self.signals = np.concatenate([each.signals for each in used])
        self.voices = np.concatenate([each.voices for each in used])
        self.is_evidence = np.concatenate([each.is_evidence for each in used])
        sizes = [len(each.voices) for each in used]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.question = np.repeat(np.arange(len(used)), sizes)
        self.weight = np.array([shares[each.set] / counts[each.set] / each.needed for each in used])
        # A goal is one piece of evidence, or all of a question's if any one of them will do.
        rows = np.flatnonzero(self.is_evidence)
        any_will_do = np.array([each.needed == 1 for each in used])[self.question[rows]]
        goals = np.where(any_will_do, -1 - self.question[rows], rows)
        _, first, self.goal = np.unique(goals, return_index=True, return_inverse=True)
        self.goal_question = self.question[rows][first]

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """A softmax loss for each goal against the other candidates, and its gradient."""
        top = np.maximum.reduceat(scores, self.starts)[self.question]
        odds = np.exp(np.maximum(scores - top, -60))
        own = np.bincount(self.goal, odds[self.is_evidence])
        others = np.add.reduceat(odds * ~self.is_evidence, self.starts)[self.goal_question]
        total = own + others / RIVALS_ALLOWED
        kept = self.weight[self.goal_question] * (own / total) ** GIVING_UP
        against = np.bincount(self.goal_question, kept / total / RIVALS_ALLOWED)
        gradient = odds * against[self.question]
        gradient[self.is_evidence] = odds[self.is_evidence] * (kept / total - kept / own)[self.goal]
        return -kept.sum() / GIVING_UP, gradient

    def fit(self) -> np.ndarray:
        """A row of weights for each voice."""
        rows = [np.flatnonzero(self.voices == voice) for voice in range(len(VOICES))]
        by_voice = [self.signals[each] for each in rows]
        prior = np.array([ENTRY_WEIGHT * (name == "entry") for name in SIGNALS])
        penalties = PENALTIES * np.array([{"voice": 0.1, "entry": 100}.get(n, 1) for n in SIGNALS])

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            parts = flat.reshape(len(FAMILIES), -1)
            weights, scores = prior + MEMBERS @ parts, np.empty(len(self.voices))
            for voice, each in enumerate(rows):
                scores[each] = by_voice[voice] @ weights[voice]
            loss, by_score = self.loss(scores)
            by_weight = np.stack([by_score[each] @ by_voice[n] for n, each in enumerate(rows)])
            gradient = MEMBERS.T @ by_weight + 2 * penalties * parts
            return loss + (penalties * parts**2).sum(), gradient.ravel()

        start = np.zeros(len(FAMILIES) * len(SIGNALS))
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100})
        return prior + MEMBERS @ found.x.reshape(len(FAMILIES), -1)


def recall_at_10(example: Example, weights: np.ndarray) -> float:
    scores = (example.signals * weights[example.voices]).sum(1)
    return min(1, example.is_evidence[np.argsort(-scores)[:10]].sum() / example.needed)


def fit_gate(signals: np.ndarray, wanted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Logistic weights. The first signal is the constant."""
    penalty = np.array([0, *[0.004] * (signals.shape[1] - 1)])

    def objective(weights: np.ndarray) -> float:
        margins = np.where(wanted, 1, -1) * (signals @ weights)
        return float(shares @ np.logaddexp(0, -margins) + penalty @ weights**2)

    return minimize(objective, np.zeros(signals.shape[1]), method="L-BFGS-B").x

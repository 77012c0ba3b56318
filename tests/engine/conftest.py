from tests.engine.steering import person as person
